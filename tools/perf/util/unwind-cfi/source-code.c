// SPDX-License-Identifier: GPL-2.0
/* Rules from the instructions of ELF code that has no unwind table, or a wrong one. */
#include <gelf.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "code/elf-text.h"
#include "code/reader.h"
#include "dso-image.h"
#include "map.h"
#include "unwind-cfi/index.h"
#include "unwind-cfi/source-tables.h"
#include "unwind-cfi/source.h"

/* Linkers make one segment of code, and tools that rewrite a program add one or two. */
#define SEGMENTS_MAX	4
/*
 * In bytes. Every library has a few stubs without tables, from crtbegin.o, which run at
 * exit. Reading a large one's symbols for those would cost more than all its other frames.
 */
#define STUBS_MAX	512
#define LARGE_TEXT	(256 * 1024)

/**
 * struct dso_code - What has been read from a file's code.
 * @dso: The owner of this.
 * @image: Its file.
 * @entries: Where its unwind table has entries. No function reaches across those.
 * @rules: The address of a struct code_frame to its rule.
 * @rule_list: The list that owns the rules.
 * @nr_segments: The length of @segments.
 * @segments: Those that have been asked about. Each has a reader for stubs, which
 *	has only the bytes, and one for the rest, which has symbols from its first use on.
 */
struct dso_code {
	struct dso *dso;
	const struct dso_image *image;
	struct cfi_index entries;
	struct u64_map rules;
	struct cfi_rule *rule_list;
	unsigned int nr_segments;
	struct code_segment {
		struct code_text bytes, text;
		struct code_reader stub_reader, reader;
	} segments[SEGMENTS_MAX];
};

static void dso_code__exit(void *state)
{
	struct dso_code *code = state;

	for (unsigned int i = 0; i < code->nr_segments; i++) {
		code_reader__exit(&code->segments[i].stub_reader);
		code_reader__exit(&code->segments[i].reader);
		code_text__exit_elf(&code->segments[i].text);
	}
	cfi_index__exit(&code->entries);
	u64_map__exit(&code->rules);
	cfi_rule__delete_list(code->rule_list);
}

static void narrow_to(u64 edge, u64 addr, u64 *low, u64 *high)
{
	if (edge <= addr)
		*low = max(*low, edge);
	else
		*high = min(*high, edge);
}

/* @addr has no rule. The index tells that the entry before it starts at @low, but not its end. */
static u64 gap_start(struct dso *dso, u64 low, u64 addr, u64 high)
{
	while (high - low > 1) {
		u64 mid = low + (high - low) / 2;

		if (mid < addr && dso__cfi_rule(dso, mid))
			low = mid;
		else
			high = mid;
	}
	return high;
}

static void dso_code__narrow(void *arg, u64 addr, u64 *low, u64 *high)
{
	const struct dso_code *code = arg;
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	narrow_to(cfi_index__find(&code->entries, addr), addr, low, high);
	narrow_to(cfi_index__next(&code->entries, addr), addr, low, high);

	while ((scn = elf_nextscn(code->image->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if (shdr.sh_flags & SHF_EXECINSTR) {
			narrow_to(shdr.sh_addr, addr, low, high);
			narrow_to(shdr.sh_addr + shdr.sh_size, addr, low, high);
		}
	}

	if (!dso__cfi_rule(code->dso, addr) && dso__cfi_rule(code->dso, *low))
		*low = gap_start(code->dso, *low, addr, *high);
}

static void dso_code__init_reader(struct dso_code *code, struct code_reader *reader,
				  const struct code_text *text)
{
	code_reader__init(reader, text);
	reader->narrow = dso_code__narrow;
	reader->arg = code;
}

static struct code_segment *dso_code__segment(struct dso_code *code, const struct rule_query *query)
{
	const struct dso_image *image = query->image;
	struct code_segment *segment = code->segments;

	for (; segment < code->segments + code->nr_segments; segment++) {
		if (code_text__at(&segment->bytes, query->addr, 1))
			return segment;
	}
	if (code->nr_segments == SEGMENTS_MAX ||
	    !code_text__init_elf(&segment->bytes, image->elf, query->addr))
		return NULL;

	if (!code->nr_segments++) {
		code->dso = map__dso(query->map);
		code->image = image;
		cfi_index__init(&code->entries, image, /*eh_frame=*/true);
	}
	dso_code__init_reader(code, &segment->stub_reader, &segment->bytes);
	segment->stub_reader.no_search = true;
	return segment;
}

static struct code_reader *dso_code__reader(struct dso_code *code, const struct rule_query *query)
{
	struct code_segment *segment = dso_code__segment(code, query);
	u64 low, high;

	if (!segment)
		return NULL;

	low = segment->bytes.addr;
	high = low + segment->bytes.size;
	dso_code__narrow(code, query->addr, &low, &high);
	if (segment->bytes.size >= LARGE_TEXT && high - low <= STUBS_MAX &&
	    !dso__cfi_rule(code->dso, query->addr))
		return &segment->stub_reader;

	if (!segment->reader.text) {
		segment->text = segment->bytes;
		code_text__read_symbols(&segment->text, query->image->elf);
		dso_code__init_reader(code, &segment->reader, &segment->text);
	}
	return &segment->reader;
}

/* Returns false if a slot is further off than a rule can say. */
static bool add_slots(struct cfi_rule *rule, const struct code_frame *frame,
		      const struct code_isa *isa, unsigned int mask)
{
	for (int i = 0; i < isa->nr_kept; i++) {
		struct cfi_slot slot = { isa->kept[i], frame->slots[i] };

		if (!(mask & BIT(i)))
			continue;
		if (slot.offset != frame->slots[i])
			return false;
		rule->saved[rule->nr_saved++] = slot;
	}
	return true;
}

static struct cfi_rule *cfi_rule__of_frame(const struct code_frame *frame,
					   const struct code_isa *isa)
{
	struct cfi_rule *rule = zalloc(sizeof(*rule) +
				       __builtin_popcount(frame->saved) * sizeof(*rule->saved));

	if (!rule)
		return NULL;

	rule->cfa_reg = frame->cfa_reg;
	rule->cfa_offset = frame->cfa_offset;
	rule->height = frame->height == CODE_HEIGHT_UNKNOWN ? 0 : frame->height;
	rule->frame_record = frame->record;
	if (frame->indirect) {
		rule->cfa_reg = CFI_CFA_INDIRECT;
		rule->indirect.reg = frame->cfa_reg;
		rule->indirect.addend = frame->cfa_addend;
		rule->indirect.nr_slots = __builtin_popcount(frame->by_reg);
	}

	for (int i = 0; i < isa->nr_kept; i++) {
		if (frame->same & BIT(i))
			rule->same |= BIT_ULL(isa->kept[i]);
	}

	if (rule->indirect.addend == frame->cfa_addend &&
	    add_slots(rule, frame, isa, frame->by_reg) &&
	    add_slots(rule, frame, isa, frame->saved & ~frame->by_reg))
		return rule;

	free(rule);
	return NULL;
}

static bool code_source__lookup(const struct rule_query *query, struct cfi_lookup *found)
{
	struct dso_code *code = query->image ?
				dso__source_state(map__dso(query->map), &rule_source__code) : NULL;
	struct code_reader *reader = code ? dso_code__reader(code, query) : NULL;
	const struct code_frame *frame;
	struct cfi_rule *rule;
	u64 func, end;

	frame = reader ? code_reader__frame(reader, query->addr, &func, &end) : NULL;
	if (!frame)
		return false;

	rule = u64_map__find(&code->rules, (unsigned long)frame);
	if (!rule) {
		rule = cfi_rule__of_frame(frame, reader->text->isa);
		if (!cfi_rule__keep(rule, &code->rule_list))
			return false;

		rule->func = func;
		rule->func_size = func ? end - func : 0;
		u64_map__set(&code->rules, (unsigned long)frame, rule);
	}
	found->rule = rule;
	return true;
}

const struct rule_source rule_source__code = {
	.lookup = code_source__lookup,
	.origin = CALLCHAIN_ORIGIN_CODE,
	.state_size = sizeof(struct dso_code),
	.exit = dso_code__exit,
};
