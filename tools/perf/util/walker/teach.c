// SPDX-License-Identifier: GPL-2.0
/* The kernel knows only rules that the stepper has used on a sample, and found to hold. */
#include "walker/teach.h"

#include <linux/kernel.h>

#include "code/flow.h"
#include "unwind-cfi/arch-x86.h"
#include "unwind-cfi/check.h"
#include "unwind-cfi/rule.h"
#include "unwind-stack.h"

#define WORD	((int)sizeof(u64))
/* In bytes: a sampled address teaches its rule for no code that is further off. */
#define SPREAD_MAX	8192

#define RULE(what)	((union walk_rule){ .action = what })
/* That of code which has no rule, but keeps a frame pointer. */
#define RECORD_RULE	\
	((union walk_rule){ .action = WALK_BY_FP, .nr_saved = 2, .fp_slot = 2, .cfa_words = 2 })

union walk_rule walk_rule__of(const struct cfi_rule *rule)
{
	const struct cfi_slot *ra = cfi_rule__slot(rule, X86_64_RIP);
	union walk_rule out = RULE(rule->cfa_reg == X86_64_RSP ? WALK_BY_SP : WALK_BY_FP);

	if (rule->switches)
		return RULE(WALK_END);
	if (rule->full || rule->signal || rule->interrupts || rule->clones ||
	    (rule->cfa_reg != X86_64_RSP && rule->cfa_reg != X86_64_RBP) ||
	    rule->cfa_offset <= 0 || rule->cfa_offset % WORD ||
	    rule->cfa_offset / WORD > WALK_CFA_WORDS_MAX || !ra || ra->offset != -WORD)
		return RULE(WALK_COPY);

	out.cfa_words = rule->cfa_offset / WORD;
	for (unsigned int i = 0; i < rule->nr_saved; i++) {
		int slot = -rule->saved[i].offset / WORD;

		if (rule->saved[i].offset % WORD || slot < 1 || slot > WALK_SAVED_MAX)
			return RULE(WALK_COPY);

		if (slot > out.nr_saved)
			out.nr_saved = slot;
		if (rule->saved[i].reg == X86_64_RBP)
			out.fp_slot = slot;
	}
	return out;
}

/* The entry that has @hash, or else the one that is to get it. */
static union walk_rule *table__entry(struct walk_bucket *table, u64 hash)
{
	union walk_rule *rules = table[walk__bucket_of(hash)].rules;
	u32 tag = walk__tag_of(hash);

	for (int i = 0; i < WALK_BUCKET_RULES; i++) {
		if (!rules[i].word || rules[i].tag == tag)
			return &rules[i];
	}
	/* The one that goes is taught again if it is missed. */
	return &rules[tag % WALK_BUCKET_RULES];
}

static bool table__has(struct walk_bucket *table, u64 hash)
{
	const union walk_rule *entry = table__entry(table, hash);

	return entry->word && entry->tag == walk__tag_of(hash);
}

static void table__set(struct walk_bucket *table, u64 hash, union walk_rule rule)
{
	rule.tag = walk__tag_of(hash);
	WRITE_ONCE(table__entry(table, hash)->word, rule.word);
}

struct lesson {
	struct walk_bucket *table;
	const struct walk_end *end;
	struct code code;
};

/* Only the kernel can name the code in a mapping, so the others wait for a later walk. */
static const struct walk_mapping *lesson__mapping(const struct lesson *lesson, u64 addr)
{
	for (int i = 0; i < WALK_MAPPINGS; i++) {
		const struct walk_mapping *mapping = &lesson->end->mappings[i];

		if (addr >= mapping->start && addr < mapping->end)
			return mapping;
	}
	return NULL;
}

/* The rule that has led from a frame at @at to @caller, which may be NULL. */
static union walk_rule rule_used(const struct cfi_lookup *at, const struct unwind_frame *caller)
{
	if (at->stop == CALLCHAIN_STOP_ROOT)
		return RULE(WALK_END);
	if (at->rule && at->rule->switches)
		return walk_rule__of(at->rule);
	if (!caller)
		return RULE(WALK_UNKNOWN);
	if (!at->rule)
		return caller->origin == CALLCHAIN_ORIGIN_FP ? RECORD_RULE : RULE(WALK_UNKNOWN);

	/* If another source has found the caller, the first one's rule has failed. */
	if (caller->origin == at->origin || caller->origin == CALLCHAIN_ORIGIN_REPAIRED ||
	    (caller->origin == CALLCHAIN_ORIGIN_FP && at->rule->frame_record))
		return walk_rule__of(at->rule);
	return RULE(WALK_UNKNOWN);
}

static bool lesson__knows(const struct lesson *lesson, const struct walk_mapping *mapping, u64 addr)
{
	return table__has(lesson->table, walk_mapping__hash(mapping, addr, 1)) ||
	       table__has(lesson->table, walk_mapping__hash(mapping, addr, WALK_LARGE_BLOCK)) ||
	       table__has(lesson->table, walk_mapping__hash(mapping, addr, WALK_SMALL_BLOCK));
}

/*
 * How far @rule holds from @ip, to within a small block: upwards if @sign is 1, and
 * downwards if it is -1. A table's row has one range, so bisecting finds its end.
 */
static u64 lesson__reach(const struct lesson *lesson, const struct cfi_rule *rule, u64 ip, u64 max,
			 int sign)
{
	u64 edge = sign > 0 ? WALK_SMALL_BLOCK - 1 - ip % WALK_SMALL_BLOCK : ip % WALK_SMALL_BLOCK;
	/* Of the blocks' far edges on the way, from @low to @high have the rule. */
	u64 low = 0, high = max < edge ? 0 : (max - edge) / WALK_SMALL_BLOCK + 1;

	while (low < high) {
		u64 middle = (low + high) / 2;
		u64 addr = ip + sign * (edge + middle * WALK_SMALL_BLOCK);

		if (code__lookup(&lesson->code, addr).rule == rule)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? edge + (low - 1) * WALK_SMALL_BLOCK : 0;
}

/* Teach @rule for the blocks around @ip that share its row of a table, or its lack of one. */
static void lesson__spread(const struct lesson *lesson, const struct walk_mapping *mapping,
			   const struct cfi_lookup *at, u64 ip, union walk_rule rule)
{
	u64 start = round_down(ip, WALK_LARGE_BLOCK), end = start + WALK_LARGE_BLOCK;

	if (at->rule) {
		if (at->origin != CALLCHAIN_ORIGIN_CFI || !at->func || !at->rule->func_size)
			return;

		start = ip - min_t(u64, ip - at->func, SPREAD_MAX);
		end = min(at->func + at->rule->func_size, ip + SPREAD_MAX);
	}
	start = ip - lesson__reach(lesson, at->rule, ip, ip - start, -1);
	end = ip + 1 + lesson__reach(lesson, at->rule, ip, end - 1 - ip, 1);

	for (u64 addr = round_up(start, WALK_SMALL_BLOCK); addr + WALK_SMALL_BLOCK <= end;) {
		bool is_large = addr % WALK_LARGE_BLOCK == 0 && addr + WALK_LARGE_BLOCK <= end;
		u64 size = is_large ? WALK_LARGE_BLOCK : WALK_SMALL_BLOCK;

		table__set(lesson->table, walk_mapping__hash(mapping, addr, size), rule);
		addr += size;
	}
}

static void lesson__teach_leaf(const struct lesson *lesson, u64 ip,
			       const struct unwind_frame *caller)
{
	const struct walk_mapping *mapping = lesson__mapping(lesson, ip);
	struct cfi_lookup at;
	union walk_rule rule;

	if (!mapping || lesson__knows(lesson, mapping, ip))
		return;

	at = code__check_leaf(&lesson->code, ip).at;
	rule = rule_used(&at, caller);
	if (rule.action == WALK_BY_SP || rule.action == WALK_BY_FP)
		lesson__spread(lesson, mapping, &at, ip, rule);
	if (rule.action != WALK_UNKNOWN && !lesson__knows(lesson, mapping, ip))
		table__set(lesson->table, walk_mapping__hash(mapping, ip, 1), rule);
}

static void lesson__teach_caller(const struct lesson *lesson, const struct unwind_frame *frame,
				 const struct unwind_frame *caller)
{
	const struct walk_mapping *mapping = lesson__mapping(lesson, frame->ip - 1);
	struct cfi_frame checked;
	union walk_rule rule;

	if (!mapping || table__has(lesson->table, walk_mapping__hash(mapping, frame->ip - 1, 1)))
		return;

	/* The kernel does not come to a frame that a signal has stopped. */
	checked = code__check_caller(&lesson->code, frame->ip, /*callee=*/0);
	if (frame->is_activation && !checked.planted &&
	    !(checked.at.rule && checked.at.rule->signal))
		return;

	rule = rule_used(&checked.at, caller);
	if (rule.action != WALK_UNKNOWN)
		table__set(lesson->table, walk_mapping__hash(mapping, frame->ip - 1, 1), rule);
}

/* The stepper has failed at @addr. If the kernel has stepped there, it may have sent too little. */
static void lesson__take_back(const struct lesson *lesson, u64 addr)
{
	const struct walk_mapping *mapping = lesson__mapping(lesson, addr);

	if (mapping && lesson__knows(lesson, mapping, addr))
		table__set(lesson->table, walk_mapping__hash(mapping, addr, 1), RULE(WALK_COPY));
}

void walk_rules__teach(struct walk_bucket *table, const struct walk_end *end, struct maps *maps,
		       const struct unwind_stack *stack)
{
	const struct lesson lesson = { table, end, { maps, &unwind_arch__x86_64 } };
	const struct unwind_frame *frames = stack->frames;

	if (!stack->nr)
		return;

	if (!(end->flags & WALK_TRUNCATED) &&
	    (stack->stop == CALLCHAIN_STOP_DUMP_END || stack->stop == CALLCHAIN_STOP_BAD_FRAME ||
	     stack->stop == CALLCHAIN_STOP_NO_UNWIND_INFO))
		lesson__take_back(&lesson, unwind_frame__lookup_ip(unwind_stack__last(stack)));
	if (!(end->flags & WALK_MISSED))
		return;

	if (frames[0].ip == end->leaf) {
		lesson__teach_leaf(&lesson, end->leaf, stack->nr > 1 ? &frames[1] : NULL);
	} else {
		/* Skid repair has dropped the interrupt's frame, so its table is trusted. */
		lesson__teach_leaf(&lesson, end->leaf, UNWIND_FRAME_AT(0, CALLCHAIN_ORIGIN_CFI));
	}
	for (unsigned int i = 1; i < stack->nr; i++)
		lesson__teach_caller(&lesson, &frames[i],
				     i + 1 < stack->nr ? &frames[i + 1] : NULL);
}
