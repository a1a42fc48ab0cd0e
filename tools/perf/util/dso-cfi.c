// SPDX-License-Identifier: GPL-2.0
/* From an address to its unwind rule, through libdw the first time. */
#include "dso-cfi.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "cfi-index.h"
#include "cfi-jit.h"
#include "cfi-rule.h"
#include "dso-image.h"
#include "dso-jit.h"
#include "dso.h"
#include "hashmap.h"
#include "map.h"
#include "maps.h"
#include "unwind-call.h"
#include "unwind-code.h"
#include "unwind-python.h"

#define RECENT_BITS	14

struct cfi_table {
	Dwarf_CFI *cfi;
	struct cfi_index index;
};

struct dso_cfi {
	/*
	 * Address to rule, or to NULL. The key is the exact address, as
	 * dwarf_frame_info() can report a row's start too early.
	 */
	struct hashmap rules;
	struct cfi_table eh_frame, debug_frame;
	/* Opening .debug_frame inflates all debug sections, so it waits for a miss. */
	bool debug_frame_tried;
	struct dso_image *debug_image;
	Dwarf *dwarf;
};

static size_t addr_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool addr_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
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

	hashmap__init(&cfi->rules, addr_hash, addr_equal, NULL);
	cfi->eh_frame.cfi = image ? dso_image__eh_frame(image) : NULL;
	if (cfi->eh_frame.cfi)
		cfi_index__init(&cfi->eh_frame.index, image, /*eh_frame=*/true);
	return cfi;
}

void dso__free_cfi(struct dso *dso)
{
	struct dso_cfi *cfi = RC_CHK_ACCESS(dso)->cfi;
	struct hashmap_entry *entry;
	size_t bkt;

	if (!cfi)
		return;

	hashmap__for_each_entry((&cfi->rules), entry, bkt)
		cfi_rule__delete(entry->pvalue);
	hashmap__clear(&cfi->rules);
	cfi_index__exit(&cfi->eh_frame.index);
	cfi_index__exit(&cfi->debug_frame.index);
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

static struct cfi_rule *cfi_table__parse(const struct cfi_table *table,
					 const struct unwind_arch *arch, u64 addr)
{
	struct cfi_rule *rule;
	Dwarf_Frame *frame;

	if (!table->cfi || dwarf_cfi_addrframe(table->cfi, addr, &frame))
		return NULL;

	rule = cfi_rule__new(arch, frame);
	if (rule) {
		u64 next = cfi_index__next(&table->index, addr);

		rule->func = cfi_index__find(&table->index, addr);
		rule->func_size = next ? next - rule->func : 0;
	}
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

static struct cfi_rule *dso_cfi__parse(struct dso_cfi *cfi, struct dso *dso, u64 addr)
{
	const struct dso_image *image = dso__image(dso);
	const struct unwind_arch *arch = unwind_arch__find(image->e_machine);
	struct cfi_rule *rule;

	if (!arch)
		return NULL;

	rule = cfi_table__parse(&cfi->eh_frame, arch, addr) ?:
	       cfi_table__parse(dso_cfi__debug_frame(cfi, dso), arch, addr);

	/* musl's trampoline has no rules. arm64's have none, or lose the interrupted PC. */
	if ((!rule || arch->link_register) &&
	    (dso_image__is_sigreturn(image, addr + 1) || dso_image__is_sigreturn(image, addr))) {
		cfi_rule__delete(rule);
		return cfi_rule__new_sigreturn(arch);
	}

	/* The PLT has no rules in a static program, nor if lld made it. */
	if (!rule && is_plt_jump(image, addr))
		return cfi_rule__new_entry(arch);

	if ((!rule || !rule->signal) && dso_image__call_before(image, addr + 1, NULL) == CALL_NONE &&
	    cfi_index__find(&cfi->eh_frame.index, addr + 1) == addr + 1) {
		/* Padding has no rule to carry the mark: make one that cannot step. */
		if (!rule) {
			rule = zalloc(sizeof(*rule));
			if (rule)
				rule->cfa_reg = UNWIND_NR_REGS;
		}
		if (rule)
			rule->planted = true;
	}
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
	if (hashmap__find(&cfi->rules, addr, &rule))
		return rule;

	rule = dso_cfi__parse(cfi, dso, addr);
	if (hashmap__add(&cfi->rules, addr, rule)) {
		cfi_rule__delete(rule);
		return NULL;
	}
	return rule;
}

/* Generated code has no file, but a jitdump may have its rules. */
static const struct cfi_rule *dso__jit_rule(struct dso *dso, const struct unwind_arch *arch, u64 ip)
{
	struct dso_cfi *cfi = RC_CHK_ACCESS(dso)->cfi;
	struct cfi_rule *rule;

	if (cfi && hashmap__find(&cfi->rules, ip, &rule))
		return rule;

	rule = jit_code__cfi_rule(dso__find_jit_code(dso, ip), arch, ip);
	if (rule && !cfi)
		cfi = RC_CHK_ACCESS(dso)->cfi = dso_cfi__new(NULL);
	if (rule && (!cfi || hashmap__add(&cfi->rules, ip, rule))) {
		cfi_rule__delete(rule);
		return NULL;
	}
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
