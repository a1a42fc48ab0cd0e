// SPDX-License-Identifier: GPL-2.0
/* From an address to its unwind rule, through libdw the first time. */
#include "unwind-cfi/dso-cfi.h"

#include <elfutils/libdw.h>
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "code/call-site.h"
#include "dso.h"
#include "dso-image.h"
#include "jit/dso-jit.h"
#include "map.h"
#include "maps.h"
#include "u64-map.h"
#include "unwind-cfi/index.h"
#include "unwind-cfi/rule.h"
#include "unwind-cfi/source-go.h"
#include "unwind-cfi/source-jitdump.h"
#include "unwind-cfi/source-python.h"
#include "unwind-stop.h"

#define RECENT_BITS	14

/*
 * A rule, and addresses at which it is known to hold. dwarf_frame_info() can
 * report a row's start too early, so @low is only the lowest that was asked for.
 */
struct cfi_row {
	struct cfi_row *next;
	u64 low, end;
	struct cfi_rule *rule;
};

struct cfi_table {
	Dwarf_CFI *cfi;
	struct cfi_index index;
	/* The start of a table entry to its list of rows. */
	struct u64_map rows;
};

struct dso_cfi {
	/* Address to rule, or to an ERR_PTR(). */
	struct u64_map rules;
	/* The rules that are of no table. */
	struct cfi_row *others;
	struct cfi_table eh_frame, debug_frame;
	/* Opening .debug_frame inflates all debug sections, so it waits for a miss. */
	bool debug_frame_tried;
	bool is_go;
	struct dso_image *debug_image;
	Dwarf *dwarf;
};

/* Add @rule, which may be NULL, to a list that owns it from here on. */
static struct cfi_rule *cfi_row__add(struct cfi_row **list, struct cfi_rule *rule, u64 low, u64 end)
{
	struct cfi_row *row = rule ? malloc(sizeof(*row)) : NULL;

	if (!row) {
		cfi_rule__delete(rule);
		return NULL;
	}
	*row = (struct cfi_row){ *list, low, end, rule };
	*list = row;
	return rule;
}

static void cfi_row__delete_list(struct cfi_row *row)
{
	while (row) {
		struct cfi_row *next = row->next;

		cfi_rule__delete(row->rule);
		free(row);
		row = next;
	}
}

static void cfi_table__exit(struct cfi_table *table)
{
	struct u64_map_slot *slot;

	u64_map__for_each(&table->rows, slot)
		cfi_row__delete_list(slot->value);
	u64_map__exit(&table->rows);
	cfi_index__exit(&table->index);
}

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

static struct dso_cfi *dso_cfi__new(const struct dso_image *image)
{
	struct dso_cfi *cfi = zalloc(sizeof(*cfi));

	if (!cfi)
		return NULL;

	cfi->is_go = image && dso_image__is_go(image);
	cfi->eh_frame.cfi = image ? dso_image__eh_frame(image) : NULL;
	if (cfi->eh_frame.cfi)
		cfi_index__init(&cfi->eh_frame.index, image, /*eh_frame=*/true);
	return cfi;
}

void dso__free_cfi(struct dso *dso)
{
	struct dso_cfi *cfi = RC_CHK_ACCESS(dso)->cfi;

	if (!cfi)
		return;

	u64_map__exit(&cfi->rules);
	cfi_row__delete_list(cfi->others);
	cfi_table__exit(&cfi->eh_frame);
	cfi_table__exit(&cfi->debug_frame);
	dwarf_cfi_end(cfi->eh_frame.cfi);
	dwarf_end(cfi->dwarf);
	dso_image__delete(cfi->debug_image);
	zfree(&RC_CHK_ACCESS(dso)->cfi);
}

static struct cfi_table *dso_cfi__debug_frame(struct dso_cfi *cfi, struct dso *dso)
{
	const struct dso_image *image = dso__image(dso);

	if (cfi->debug_frame_tried)
		return &cfi->debug_frame;

	cfi->debug_frame_tried = true;
	if (!dso_image__section(image, ".debug_frame")) {
		cfi->debug_image = dso__debug_image(dso, ".debug_frame");
		image = cfi->debug_image;
	}
	if (image) {
		cfi->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
		cfi->debug_frame.cfi = dwarf_getcfi(cfi->dwarf);
	}
	if (cfi->debug_frame.cfi)
		cfi_index__init(&cfi->debug_frame.index, image, /*eh_frame=*/false);
	return &cfi->debug_frame;
}

static struct cfi_rule *cfi_table__rule(struct cfi_table *table, const struct unwind_arch *arch,
					u64 addr)
{
	u64 func = cfi_index__find(&table->index, addr), next;
	struct cfi_row *list = u64_map__find(&table->rows, func), *row;
	struct cfi_rule *rule;
	Dwarf_Frame *frame;
	Dwarf_Addr end;

	for (row = list; row; row = row->next) {
		if (addr >= row->low && addr < row->end)
			return row->rule;
	}

	if (!table->cfi || dwarf_cfi_addrframe(table->cfi, addr, &frame))
		return NULL;

	dwarf_frame_info(frame, NULL, &end, NULL);
	for (row = list; row; row = row->next) {
		if (row->end == end && addr < row->low) {
			free(frame);
			row->low = addr;
			return row->rule;
		}
	}

	rule = cfi_row__add(&list, cfi_rule__new(arch, frame), addr, end);
	if (!rule)
		return NULL;

	if (u64_map__set(&table->rows, func, list)) {
		list->next = NULL;
		cfi_row__delete_list(list);
		return NULL;
	}
	next = cfi_index__next(&table->index, addr);
	rule->func = func;
	rule->func_size = next ? next - func : 0;
	return rule;
}

/* Is "jmp *slot(%rip)" at @addr, perhaps after endbr64 and with a bnd prefix? */
static bool is_plt_jump(const struct dso_image *image, u64 addr)
{
	const u8 *code = image->e_machine == EM_X86_64 ? dso_image__at(image, addr, 7) : NULL;
	static const char * const sections[] = { ".plt", ".iplt", ".plt.sec", ".plt.got" };
	GElf_Shdr shdr;

	if (code && !memcmp(code, "\xf3\x0f\x1e\xfa", 4))
		code += 4;
	if (!code || memcmp(code + (*code == 0xf2), "\xff\x25", 2))
		return false;

	/* The entry for lazy binding, which comes first, has pushed two words by its jump. */
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (gelf_getshdr(dso_image__section(image, sections[i]), &shdr) &&
		    addr - shdr.sh_addr < shdr.sh_size)
			return addr - shdr.sh_addr != 6;
	}
	return false;
}

/* Does a function start after @addr, though no call ends there? */
static bool dso_cfi__is_planted(struct dso_cfi *cfi, const struct dso_image *image,
				const struct cfi_rule *rule, u64 addr)
{
	if (rule && (rule->signal || addr + 1 < rule->func + rule->func_size))
		return false;

	return cfi_index__find(&cfi->eh_frame.index, addr + 1) == addr + 1 &&
	       dso_image__call_before(image, addr + 1, NULL) == CALL_NONE;
}

static struct cfi_rule *dso_cfi__find_rule(struct dso_cfi *cfi, struct dso *dso, u64 addr)
{
	const struct dso_image *image = dso__image(dso);
	const struct unwind_arch *arch = unwind_arch__find(image->e_machine);
	struct cfi_rule *rule;

	if (!arch)
		return NULL;

	rule = cfi_table__rule(&cfi->eh_frame, arch, addr) ?:
	       cfi_table__rule(dso_cfi__debug_frame(cfi, dso), arch, addr);

	/* musl's trampoline has no rules. arm64's have none, or lose the interrupted PC. */
	if ((!rule || arch->link_register) &&
	    (dso_image__is_sigreturn(image, addr + 1) || dso_image__is_sigreturn(image, addr)))
		return cfi_row__add(&cfi->others, cfi_rule__new_sigreturn(arch), 0, 0);

	if (dso_cfi__is_planted(cfi, image, rule, addr))
		return cfi_row__add(&cfi->others, cfi_rule__new_planted(rule), 0, 0);

	/* The PLT has no rules in a static program, nor if lld made it. */
	if (!rule && is_plt_jump(image, addr))
		return cfi_row__add(&cfi->others, cfi_rule__new_entry(arch), 0, 0);

	return rule;
}

const struct cfi_rule *dso__cfi_rule(struct dso *dso, u64 addr)
{
	struct dso_cfi *cfi = RC_CHK_ACCESS(dso)->cfi;
	struct cfi_rule *rule;

	if (!cfi) {
		cfi = dso__image(dso) ? dso_cfi__new(dso__image(dso)) : NULL;
		if (!cfi)
			return NULL;
		RC_CHK_ACCESS(dso)->cfi = cfi;
	}

	rule = u64_map__find(&cfi->rules, addr);
	if (!rule) {
		rule = dso_cfi__find_rule(cfi, dso, addr) ?: ERR_PTR(-ENOENT);
		u64_map__set(&cfi->rules, addr, rule);
	}
	return IS_ERR(rule) ? NULL : rule;
}

/* Generated code has no file, but a jitdump may have its rules. */
static const struct cfi_rule *dso__jit_rule(struct dso *dso, const struct unwind_arch *arch, u64 ip)
{
	struct dso_cfi *cfi = RC_CHK_ACCESS(dso)->cfi;
	struct cfi_rule *rule = cfi ? u64_map__find(&cfi->rules, ip) : NULL;

	if (rule)
		return rule;

	rule = jit_code__cfi_rule(dso__find_jit_code(dso, ip), arch, ip);
	if (rule && !cfi)
		cfi = RC_CHK_ACCESS(dso)->cfi = dso_cfi__new(NULL);
	if (!cfi) {
		cfi_rule__delete(rule);
		return NULL;
	}

	rule = cfi_row__add(&cfi->others, rule, 0, 0);
	if (rule)
		u64_map__set(&cfi->rules, ip, rule);
	return rule;
}

static struct cfi_lookup map__cfi_lookup(struct map *map, const struct unwind_arch *arch, u64 ip)
{
	struct cfi_lookup found = { .stop = map__unwind_stop(map, ip) };
	const struct dso_image *image;
	u64 bias;

	if (found.stop == CALLCHAIN_STOP_BAD_FRAME)
		return found;

	image = map__image(map, ip, &bias);
	if (!image) {
		found.rule = dso__jit_rule(map__dso(map), arch, ip) ?:
			     map__python_rule(map, arch, ip);
		found.func = found.rule ? found.rule->func : 0;
	} else if (image->e_machine != arch->e_machine) {
		found.stop = CALLCHAIN_STOP_NO_BINARY;
	} else {
		found.rule = dso__cfi_rule(map__dso(map), ip - bias);
		if (found.rule && RC_CHK_ACCESS(map__dso(map))->cfi->is_go &&
		    map__go_switches_stacks(map, ip))
			return (struct cfi_lookup){ .stop = CALLCHAIN_STOP_OTHER_STACK };
		if (found.rule && found.rule->func)
			found.func = found.rule->func + bias;
	}
	return found;
}

struct cfi_lookup maps__cfi_lookup(struct maps *maps, const struct unwind_arch *arch, u64 ip)
{
	/* While its code ID stands, a process keeps the dsos, and so the rules, alive. */
	static struct recent {
		u64 code_id, ip;
		struct cfi_lookup found;
	} recent[1 << RECENT_BITS];
	u64 code_id = maps__code_id(maps);
	struct recent *slot = &recent[hash_64(ip + code_id, RECENT_BITS)];
	struct map *map;

	if (slot->ip == ip && slot->code_id == code_id)
		return slot->found;

	map = maps__find(maps, ip);
	*slot = (struct recent){ code_id, ip, map__cfi_lookup(map, arch, ip) };
	map__put(map);

	/* Code may yet be mapped there, which changes no code ID. */
	if (slot->found.stop == CALLCHAIN_STOP_BAD_FRAME)
		slot->code_id = 0;
	return slot->found;
}
