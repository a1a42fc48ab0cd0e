// SPDX-License-Identifier: GPL-2.0
/* DWARF's unwind tables. libdw parses each row once, when it is first needed. */
#include "unwind-cfi/table.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "dso-image.h"
#include "unwind-cfi/rule.h"

/* In bytes: OCaml checks for room on the stack before it makes a frame. */
#define STACK_CHECK_MAX	18

/*
 * A rule, and addresses at which it is known to hold. dwarf_frame_info() can
 * report a row's start too early, so @low is only the lowest that was asked for.
 */
struct cfi_row {
	struct cfi_row *next;
	u64 low, end;
	struct cfi_rule *rule;
};

/*
 * libdw misses an .eh_frame_hdr that follows .eh_frame, as gold's does, and then
 * parses every entry in turn. With the section out of sight, it goes by the segment.
 */
static Dwarf_CFI *dso_image__eh_frame(const struct dso_image *image)
{
	Elf_Scn *scn = dso_image__section(image, ".eh_frame");
	Elf_Scn *hdr = dso_image__section(image, ".eh_frame_hdr");
	GElf_Shdr shdr, nameless;
	Dwarf_CFI *cfi = NULL;

	if (scn && hdr && elf_ndxscn(hdr) > elf_ndxscn(scn) && gelf_getshdr(scn, &shdr)) {
		nameless = shdr;
		nameless.sh_name = 0;
		gelf_update_shdr(scn, &nameless);
		cfi = dwarf_getcfi_elf(image->elf);
		gelf_update_shdr(scn, &shdr);
	}
	return cfi ?: dwarf_getcfi_elf(image->elf);
}

void cfi_table__open_eh_frame(struct cfi_table *table, const struct dso_image *image)
{
	table->image = image;
	table->cfi = dso_image__eh_frame(image);
	if (table->cfi)
		cfi_index__init(&table->index, image, /*eh_frame=*/true);
}

void cfi_table__open_debug_frame(struct cfi_table *table, const struct dso_image *image)
{
	table->image = image;
	table->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	table->cfi = dwarf_getcfi(table->dwarf);
	if (table->cfi)
		cfi_index__init(&table->index, image, /*eh_frame=*/false);
}

void cfi_table__exit(struct cfi_table *table)
{
	struct u64_map_slot *slot;

	u64_map__for_each(&table->rows, slot) {
		for (struct cfi_row *row = slot->value, *next; row; row = next) {
			next = row->next;
			cfi_rule__delete(row->rule);
			free(row);
		}
	}
	u64_map__exit(&table->rows);
	cfi_index__exit(&table->index);
	if (table->dwarf)
		dwarf_end(table->dwarf);
	else
		dwarf_cfi_end(table->cfi);
}

/* Add a row to the entry that starts at @func. The table takes @rule over, even on failure. */
static bool cfi_table__add_row(struct cfi_table *table, u64 func, struct cfi_rule *rule, u64 low,
			       u64 end)
{
	struct cfi_row *first = u64_map__find(&table->rows, func);
	struct cfi_row *row = malloc(sizeof(*row));

	if (!row || u64_map__set(&table->rows, func, row)) {
		cfi_rule__delete(rule);
		free(row);
		return false;
	}
	*row = (struct cfi_row){ .next = first, .low = low, .end = end, .rule = rule };
	return true;
}

/* OCaml's functions can keep a frame pointer, but their rules never mention the register. */
static bool hides_record(const struct cfi_table *table, const struct unwind_arch *arch,
			 const struct cfi_rule *rule, u64 func, u64 addr)
{
	/* push %rbp; mov %rsp, %rbp */
	static const u8 prologue[] = { 0x55, 0x48, 0x89, 0xe5 };
	size_t len = min_t(u64, addr - func, STACK_CHECK_MAX + 1) + sizeof(prologue) - 1;
	const u8 *code;

	if (arch != &unwind_arch__x86_64 || !(rule->same >> arch->fp & 1) || rule->root ||
	    cfi_rule__is_frameless(rule, arch))
		return false;

	code = dso_image__at(table->image, func, len);
	return code && memmem(code, len, prologue, sizeof(prologue));
}

struct cfi_rule *cfi_table__rule(struct cfi_table *table, const struct unwind_arch *arch, u64 addr)
{
	u64 func = cfi_index__find(&table->index, addr), next;
	struct cfi_row *list = u64_map__find(&table->rows, func), *row;
	struct cfi_rule *rule;
	Dwarf_Frame *frame;
	Dwarf_Addr start, end;

	for (row = list; row; row = row->next) {
		if (addr >= row->low && addr < row->end)
			return row->rule;
	}

	if (!table->cfi || dwarf_cfi_addrframe(table->cfi, addr, &frame))
		return NULL;

	dwarf_frame_info(frame, &start, &end, NULL);
	for (row = list; row; row = row->next) {
		if (row->end == end && addr < row->low) {
			free(frame);
			row->low = addr;
			return row->rule;
		}
	}

	rule = cfi_rule__new(arch, frame);
	if (rule && hides_record(table, arch, rule, func, addr))
		rule = cfi_rule__add_record(rule, arch);
	if (!rule || !cfi_table__add_row(table, func, rule, addr, end))
		return NULL;

	next = cfi_index__next(&table->index, addr);
	rule->func = func;
	rule->from_entry = start <= func;
	rule->func_size = next ? next - func : 0;
	return rule;
}
