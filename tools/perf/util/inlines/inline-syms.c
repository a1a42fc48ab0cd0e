// SPDX-License-Identifier: GPL-2.0
/* Share one symbol among the addresses of an inlined call. */
#include "inlines/inline-syms.h"

#include <errno.h>
#include <linux/compiler.h>
#include <linux/list.h>

#include "callchain.h"
#include "srcline.h"
#include "symbol.h"

static size_t name_hash(long name, void *ctx __maybe_unused)
{
	return name;
}

static bool name_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

void inline_syms__init(struct inline_syms *syms, struct dso *dso)
{
	syms->dso = dso;
	hashmap__init(&syms->by_name, name_hash, name_equal, /*ctx=*/NULL);
}

void inline_syms__clear(struct inline_syms *syms)
{
	hashmap__clear(&syms->by_name);
}

static struct symbol *inline_syms__findnew(struct inline_syms *syms, const char *name,
					   const struct symbol *outer, bool *found)
{
	u64 start = outer ? outer->start : 0;
	u64 end = outer ? outer->end : 0;
	struct hashmap_entry *entry;
	struct symbol *sym = NULL;

	hashmap__for_each_key_entry(&syms->by_name, entry, (long)name) {
		sym = entry->pvalue;
		*found = sym->start == start && sym->end == end;
		if (*found)
			return sym;
	}

	/* A symbol from another function has the name demangled already. */
	sym = new_inline_sym(sym ? NULL : syms->dso, /*base_sym=*/NULL, sym ? sym->name : name);
	if (sym) {
		sym->start = start;
		sym->end = end;
		hashmap__append(&syms->by_name, name, sym);
	}
	return sym;
}

int inline_syms__append(struct inline_syms *syms, const char *name, const struct symbol *outer,
			char *srcline, struct inline_node *node)
{
	bool borrowed = false;
	struct symbol *sym = inline_syms__findnew(syms, name, outer, &borrowed);
	struct list_head *added;

	if (!sym)
		return -ENOMEM;

	if (inline_list__append_tail(sym, srcline, node)) {
		if (!borrowed)
			symbol__delete(sym);
		return -ENOMEM;
	}

	added = callchain_param.order == ORDER_CALLEE ? node->val.next : node->val.prev;
	list_entry(added, struct inline_list, list)->borrowed = borrowed;
	return 0;
}
