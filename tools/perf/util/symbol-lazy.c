// SPDX-License-Identifier: GPL-2.0
#include "symbol-lazy.h"

#include <stdlib.h>
#include <string.h>

#include "dso.h"
#include "symbol.h"

static bool lazy;

void symbol__demangle_lazily(void)
{
	lazy = true;
}

/* A name that fails to demangle stays as it is, and is tried again at each lookup. */
bool dso__defers_demangling(struct dso *dso, const char *name)
{
	bool is_cxx_or_rust = name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');

	return lazy && is_cxx_or_rust && !dso__kernel(dso) &&
	       dso__symtab_type(dso) != DSO_BINARY_TYPE__JAVA_JIT;
}

struct symbol *dso__demangle_symbol(struct dso *dso, struct symbol *sym)
{
	struct symbol *demangled = NULL;
	char *name;

	if (!sym || !dso__defers_demangling(dso, sym->name))
		return sym;

	name = dso__demangle_sym(dso, /*kmodule=*/0, sym->name);
	if (name && strcmp(name, sym->name))
		demangled = symbol__new(sym->start, sym->end - sym->start, /*binding=*/0,
					/*type=*/0, name);
	free(name);
	if (!demangled)
		return sym;

	demangled->flags = sym->flags;
	demangled->arch_sym = sym->arch_sym;
	rb_replace_node_cached(&sym->rb_node, &demangled->rb_node, dso__symbols(dso));
	symbol__delete(sym);

	/* What is handed out must never be replaced, even if the result looks mangled too. */
	return dso__demangle_symbol(dso, demangled);
}

void dso__demangle_all(struct dso *dso)
{
	if (!lazy)
		return;

	for (struct symbol *sym = dso__first_symbol(dso); sym; sym = dso__next_symbol(sym))
		sym = dso__demangle_symbol(dso, sym);
}

void dso__demangle_aliases(struct dso *dso)
{
	struct symbol *first, *end;

	if (!lazy)
		return;

	/* The symbols from @first up to @end have one address. */
	for (first = dso__first_symbol(dso); first; first = end) {
		bool differ = false;

		for (end = dso__next_symbol(first); end && end->start == first->start;
		     end = dso__next_symbol(end))
			differ |= strcmp(end->name, first->name) != 0;

		while (differ && first != end)
			first = dso__next_symbol(dso__demangle_symbol(dso, first));
	}
}
