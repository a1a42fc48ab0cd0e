// SPDX-License-Identifier: GPL-2.0
#include "inlines/dwarf-inlines.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>

#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "inlines/dwarf-package.h"
#include "srcline.h"

/* Bounds the recursion on malformed input. Real DIEs nest far less. */
#define MAX_DIE_DEPTH 256

/* The addresses [start, end) belong to scope. */
struct span {
	u64 start;
	u64 end;
	/* The highest end up to here in the sorted table, as spans may overlap. */
	u64 reach;
	struct scope *scope;
};

struct spans {
	struct span *table;
	unsigned int nr;
	unsigned int alloc;
};

enum scope_state {
	SCOPE_UNREAD,
	/* Units only: all but the functions defined within types or functions. */
	SCOPE_TOP_LEVEL,
	SCOPE_INDEXED,
};

/* A compile unit, a function or an inlined call. */
struct scope {
	Dwarf_Die die;
	/* The functions of a unit, or else the calls inlined directly here. */
	struct spans inner;
	/* What libdw leaves out of the relative ranges in here: see dwarf_package__unit(). */
	u64 base;
	enum scope_state state;
	/* Scopes are created in the order of their DIEs. */
	unsigned int order;
	struct scope *next;
};

struct dwarf_inlines {
	Dwarf *dwarf;
	struct dwarf_package *dwp;
	/* The executable sections. */
	struct spans code;
	/* The whole file, whose inner scopes are the units. */
	struct scope root;
	/* All other scopes, newest first. */
	struct scope *scopes;
};

static int spans__add(struct spans *spans, u64 start, u64 end, struct scope *scope)
{
	if (spans->nr == spans->alloc) {
		unsigned int alloc = spans->alloc ? spans->alloc * 2 : 2;
		struct span *table = reallocarray(spans->table, alloc, sizeof(*table));

		if (!table)
			return -ENOMEM;
		spans->table = table;
		spans->alloc = alloc;
	}
	spans->table[spans->nr++] = (struct span){ .start = start, .end = end, .scope = scope };
	return 0;
}

static int span__cmp(const void *va, const void *vb)
{
	const struct span *a = va, *b = vb;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	/*
	 * Every unit with a copy of a C++ template may claim the one that the
	 * linker kept, which is the first. Lookups search backwards.
	 */
	if (a->scope->order != b->scope->order)
		return a->scope->order > b->scope->order ? -1 : 1;
	return 0;
}

static void spans__sort(struct spans *spans)
{
	u64 reach = 0;

	if (spans->nr > 1)
		qsort(spans->table, spans->nr, sizeof(*spans->table), span__cmp);
	for (unsigned int i = 0; i < spans->nr; i++) {
		reach = max(reach, spans->table[i].end);
		spans->table[i].reach = reach;
	}
}

static struct scope *spans__find(const struct spans *spans, u64 addr)
{
	unsigned int lo = 0, hi = spans->nr;

	while (lo < hi) {
		unsigned int mid = lo + (hi - lo) / 2;

		if (spans->table[mid].start <= addr)
			lo = mid + 1;
		else
			hi = mid;
	}
	/* The spans before lo start early enough. Go back while any of them may reach addr. */
	for (unsigned int i = lo; i > 0 && spans->table[i - 1].reach > addr; i--) {
		if (spans->table[i - 1].end > addr)
			return spans->table[i - 1].scope;
	}
	return NULL;
}

static struct scope *scope__new(struct dwarf_inlines *index, struct scope *outer, Dwarf_Die *die)
{
	struct scope *scope = zalloc(sizeof(*scope));

	if (scope) {
		scope->die = *die;
		scope->base = outer->base;
		scope->order = index->scopes ? index->scopes->order + 1 : 0;
		scope->next = index->scopes;
		index->scopes = scope;
	}
	return scope;
}

/* Enter the code of @die, if it has any, in the table of @outer. */
static int add_scope(struct dwarf_inlines *index, struct scope *outer, Dwarf_Die *die)
{
	Dwarf_Addr base = 0, start, end;
	struct scope *scope = NULL;
	ptrdiff_t pos = 0;

	while ((pos = dwarf_ranges(die, pos, &base, &start, &end)) > 0) {
		if (outer->base && !base && dwarf_hasattr(die, DW_AT_ranges)) {
			start += outer->base;
			end += outer->base;
		}
		/*
		 * A function that the linker discarded is left at about address
		 * zero, from where it may reach over the code of a PIE.
		 */
		if (start >= end || !spans__find(&index->code, start))
			continue;

		scope = scope ?: scope__new(index, outer, die);
		if (!scope || spans__add(&outer->inner, start, end, scope))
			return -ENOMEM;
	}
	return 0;
}

static int add_code_sections(struct dwarf_inlines *index)
{
	Elf *elf = dwarf_getelf(index->dwarf);
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(elf, scn)) != NULL) {
		if (gelf_getshdr(scn, &shdr) && (shdr.sh_flags & SHF_EXECINSTR) &&
		    spans__add(&index->code, shdr.sh_addr, shdr.sh_addr + shdr.sh_size,
			       &index->root))
			return -ENOMEM;
	}
	spans__sort(&index->code);
	return 0;
}

static int add_units(struct dwarf_inlines *index)
{
	Dwarf_Off offset = 0, next;
	size_t header_size;
	struct scope *unit;
	Dwarf_Die die;
	int nr = 0, err = add_code_sections(index);

	while (!err && !dwarf_nextcu(index->dwarf, offset, &next, &header_size, NULL, NULL, NULL)) {
		if (dwarf_offdie(index->dwarf, offset + header_size, &die)) {
			err = add_scope(index, &index->root, &die);
			nr++;
		}
		offset = next;
	}
	if (err || nr != 1 || index->scopes)
		return err;

	/* The one unit that 'perf inject --jit' writes has lines, but does not say where it is. */
	unit = scope__new(index, &index->root, &die);
	return unit ? spans__add(&index->root.inner, 0, UINT64_MAX, unit) : -ENOMEM;
}

static bool may_hold_code(int tag)
{
	switch (tag) {
	case DW_TAG_class_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_interface_type:
	case DW_TAG_lexical_block:
	case DW_TAG_structure_type:
	case DW_TAG_subprogram:
	case DW_TAG_union_type:
		return true;
	default:
		return false;
	}
}

/*
 * Most DIEs describe types, and few functions are defined inside a type or
 * another function. Only a @thorough pass looks there.
 */
static int add_functions(struct dwarf_inlines *index, struct scope *unit, Dwarf_Die *parent,
			 bool thorough, int depth)
{
	Dwarf_Die die;
	int err = 0;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return 0;

	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			err = add_scope(index, unit, &die);
		if (!err && (tag == DW_TAG_namespace || tag == DW_TAG_module ||
			     (thorough && may_hold_code(tag))))
			err = add_functions(index, unit, &die, thorough, depth + 1);
	} while (!err && !dwarf_siblingof(&die, &die));

	return err;
}

static int add_inlined_calls(struct dwarf_inlines *index, struct scope *caller,
			     Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	int err = 0;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return 0;

	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			err = add_scope(index, caller, &die);
			break;
		case DW_TAG_catch_block:
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
			err = add_inlined_calls(index, caller, &die, depth + 1);
			break;
		default:
			break;
		}
	} while (!err && !dwarf_siblingof(&die, &die));

	return err;
}

static int find_unit(struct dwarf_inlines *index, u64 addr, struct scope **unit)
{
	struct scope *root = &index->root;
	int err = 0;

	if (root->state == SCOPE_UNREAD) {
		root->state = SCOPE_INDEXED;
		err = add_units(index);
		spans__sort(&root->inner);
	}
	*unit = spans__find(&root->inner, addr);
	if (err)
		return err;
	return *unit ? 0 : -ENOENT;
}

/* With split DWARF, only the lines are in @unit. Its DIEs are in another file. */
static int unit__contents(struct dwarf_inlines *index __maybe_unused, struct scope *unit,
			  Dwarf_Die *die)
{
	*die = unit->die;
#if _ELFUTILS_PREREQ(0, 171)
	if (dwarf_tag(die) == DW_TAG_skeleton_unit || dwarf_hasattr(die, DW_AT_GNU_dwo_id)) {
		Dwarf_Addr base;

		if (!dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, die, NULL, NULL, NULL) &&
		    die->addr)
			return 0;
		if (dwarf_package__unit(index->dwp, &unit->die, die))
			return -ENOENT;
		if (!dwarf_lowpc(&unit->die, &base))
			unit->base = base;
	}
#endif
	return 0;
}

static int find_function(struct dwarf_inlines *index, struct scope *unit, u64 addr,
			 struct scope **function)
{
	while (!(*function = spans__find(&unit->inner, addr))) {
		Dwarf_Die die;
		int err;

		if (unit->state == SCOPE_INDEXED)
			return -ENOENT;

		err = unit__contents(index, unit, &die);
		if (err) {
			unit->state = SCOPE_INDEXED;
			return err;
		}

		unit->state = unit->state == SCOPE_UNREAD ? SCOPE_TOP_LEVEL : SCOPE_INDEXED;
		unit->inner.nr = 0;
		err = add_functions(index, unit, &die, unit->state == SCOPE_INDEXED, 0);
		spans__sort(&unit->inner);
		if (err)
			return err;
	}
	return 0;
}

/* Sets @callee to NULL if @addr is in the code of @caller itself. */
static int find_inlined_call(struct dwarf_inlines *index, struct scope *caller, u64 addr,
			     struct scope **callee)
{
	int err = 0;

	if (caller->state == SCOPE_UNREAD) {
		caller->state = SCOPE_INDEXED;
		err = add_inlined_calls(index, caller, &caller->die, 0);
		spans__sort(&caller->inner);
	}
	*callee = spans__find(&caller->inner, addr);
	return err;
}

static const char *scope__name(struct scope *scope)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(&scope->die, DW_AT_linkage_name, &attr) ?:
				dwarf_attr_integrate(&scope->die, DW_AT_MIPS_linkage_name, &attr) ?:
				dwarf_attr_integrate(&scope->die, DW_AT_name, &attr));
}

static void unit__call_site(struct scope *unit, struct scope *call,
			    const char **file, unsigned int *line)
{
	Dwarf_Attribute attr;
	Dwarf_Files *files;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(&call->die, DW_AT_call_file, &attr), &value) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		*file = dwarf_filesrc(files, value, NULL, NULL);
	if (!dwarf_formudata(dwarf_attr(&call->die, DW_AT_call_line, &attr), &value))
		*line = value;
}

static int unit__line(struct scope *unit, u64 addr, const char **file, unsigned int *line)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, addr);
	int lineno;

	if (!row || dwarf_lineno(row, &lineno))
		return -ENOENT;

	*file = dwarf_linesrc(row, NULL, NULL);
	*line = lineno;
	return *file ? 0 : -ENOENT;
}

int dwarf_inlines__line(struct dwarf_inlines *index, u64 addr,
			const char **file, unsigned int *line)
{
	struct scope *unit;

	return find_unit(index, addr, &unit) ?: unit__line(unit, addr, file, line);
}

int dwarf_inlines__walk(struct dwarf_inlines *index, u64 addr, bool lines,
			dwarf_inline_frame_cb cb, void *arg)
{
	struct scope *unit, *scope = NULL, *callee;
	int err = find_unit(index, addr, &unit) ?: find_function(index, unit, addr, &scope);

	for (int depth = 0; !err && scope && depth < MAX_INLINE_NEST; depth++, scope = callee) {
		struct dwarf_inline_frame frame = {
			.name = scope__name(scope),
			.inlined = depth > 0,
		};

		err = find_inlined_call(index, scope, addr, &callee);
		if (lines && callee)
			unit__call_site(unit, callee, &frame.file, &frame.line);
		else if (lines)
			unit__line(unit, addr, &frame.file, &frame.line);
		err = err ?: cb(&frame, arg);
	}
	return err;
}

struct dwarf_inlines *dwarf_inlines__new(Dwarf *dwarf, const char *dwp_path)
{
	struct dwarf_inlines *index = zalloc(sizeof(*index));

	if (index) {
		index->dwarf = dwarf;
		index->dwp = dwarf_package__new(dwp_path);
	}
	return index;
}

void dwarf_inlines__delete(struct dwarf_inlines *index)
{
	if (!index)
		return;

	while (index->scopes) {
		struct scope *scope = index->scopes;

		index->scopes = scope->next;
		free(scope->inner.table);
		free(scope);
	}
	free(index->root.inner.table);
	free(index->code.table);
	dwarf_package__delete(index->dwp);
	free(index);
}
