// SPDX-License-Identifier: GPL-2.0
/*
 * Nearly every rule is "the CFA is a register plus a constant, and some
 * registers are saved at constant offsets from it". Those are kept in a few
 * bytes. The others keep libdw's form, and are evaluated in full.
 */
#include "unwind-cfi/rule.h"

#include <dwarf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/zalloc.h>

#include "unwind-cfi/expr.h"

/* In bytes: what the 24 bits of struct cfi_slot hold. */
#define SLOT_OFFSET_MAX	(1 << 23)

/* One register's rule, as libdw gives it. */
struct column {
	enum { UNDEFINED, SAME, AT_OFFSET, AT_EXPR, IS_EXPR } kind;
	s64 offset;
	Dwarf_Op *ops, room[3];
	size_t nr;
};

static void column__read(struct column *col, const struct unwind_arch *arch, Dwarf_Frame *frame,
			 unsigned int reg)
{
	if (dwarf_frame_register(frame, reg, col->room, &col->ops, &col->nr)) {
		col->kind = UNDEFINED;
	} else if (!col->nr) {
		/* libdw's x86-64 defaults have rbx undefined and rax preserved. */
		bool same = reg == arch->ra ? !col->ops : arch->callee_saved >> reg & 1;

		col->kind = same ? SAME : UNDEFINED;
	} else if (col->ops[col->nr - 1].atom == DW_OP_stack_value ||
		   (col->nr == 1 && col->ops[0].atom == DW_OP_regx)) {
		col->kind = IS_EXPR;
	} else if (col->ops[0].atom == DW_OP_call_frame_cfa &&
		   (col->nr == 1 || (col->nr == 2 && col->ops[1].atom == DW_OP_plus_uconst))) {
		col->offset = col->nr == 1 ? 0 : col->ops[1].number;
		col->kind = col->offset > -SLOT_OFFSET_MAX && col->offset < SLOT_OFFSET_MAX ?
			    AT_OFFSET : AT_EXPR;
	} else {
		col->kind = AT_EXPR;
	}
}

/* The usual rule for the stack pointer: it is the CFA. */
static bool column__is_cfa(const struct column *col)
{
	return col->kind == UNDEFINED ||
	       (col->kind == IS_EXPR && col->nr == 2 && col->ops[0].atom == DW_OP_call_frame_cfa);
}

static struct cfi_rule *cfi_rule__dup(const struct cfi_rule *head, const struct cfi_slot *saved)
{
	struct cfi_rule *rule = malloc(sizeof(*rule) + head->nr_saved * sizeof(*saved));

	if (rule) {
		*rule = *head;
		memcpy(rule->saved, saved, head->nr_saved * sizeof(*saved));
	}
	return rule;
}

const struct cfi_slot *cfi_rule__slot(const struct cfi_rule *rule, unsigned int reg)
{
	for (unsigned int i = 0; i < rule->nr_saved; i++) {
		if (rule->saved[i].reg == (int)reg)
			return &rule->saved[i];
	}
	return NULL;
}

static bool cfi_rule__has_frame_record(const struct cfi_rule *rule, const struct unwind_arch *arch)
{
	const struct cfi_slot *fp = cfi_rule__slot(rule, arch->fp);
	const struct cfi_slot *ra = cfi_rule__slot(rule, arch->ra);

	if (!fp || !ra || ra->offset != fp->offset + arch->word)
		return false;

	/* arm64 code keeps a frame record even where its CFA follows SP. */
	return arch->link_register ||
	       (rule->cfa_reg == arch->fp && rule->cfa_offset == -fp->offset);
}

struct cfi_rule *cfi_rule__new(const struct unwind_arch *arch, Dwarf_Frame *frame)
{
	struct cfi_slot saved[UNWIND_NR_REGS];
	struct cfi_rule head = {}, *rule = NULL;
	bool compact, signal;
	Dwarf_Op *cfa;
	size_t nr;

	if (dwarf_frame_info(frame, NULL, NULL, &signal) != arch->ra ||
	    dwarf_frame_cfa(frame, &cfa, &nr) || !nr)
		goto out;

	head.signal = signal;
	head.cfa_reg = cfa->number;
	head.cfa_offset = cfa->number2;
	compact = nr == 1 && cfa->atom == DW_OP_bregx && cfa->number < arch->nr_regs &&
		  head.cfa_offset == (s64)cfa->number2;

	for (unsigned int reg = 0; reg < arch->nr_regs; reg++) {
		struct column col;

		/* Only a signal gives a caller back its scratch registers. */
		if (reg != arch->ra && reg != arch->sp && !(arch->callee_saved >> reg & 1) &&
		    !signal)
			continue;

		column__read(&col, arch, frame, reg);
		if (reg == arch->sp)
			compact &= column__is_cfa(&col);
		else if (col.kind == SAME)
			head.same |= BIT_ULL(reg);
		else if (col.kind == AT_OFFSET)
			saved[head.nr_saved++] = (struct cfi_slot){ reg, col.offset };
		else if (col.kind != UNDEFINED)
			compact = false;
		else if (reg == arch->ra)
			head.root = true;
	}

	if (!compact) {
		head.full = frame;
		head.nr_saved = 0;
	}
	rule = cfi_rule__dup(&head, saved);
	if (rule)
		rule->frame_record = cfi_rule__has_frame_record(rule, arch);
out:
	if (!rule || !rule->full)
		free(frame);
	return rule;
}

struct cfi_rule *cfi_rule__new_entry(const struct unwind_arch *arch)
{
	struct cfi_rule head = {
		.same = arch->callee_saved,
		.cfa_reg = arch->sp,
		.cfa_offset = arch->word,
		.nr_saved = 1,
	};

	if (arch->link_register) {
		head.same |= BIT_ULL(arch->ra);
		head.cfa_offset = 0;
		head.nr_saved = 0;
	}
	return cfi_rule__dup(&head, &(struct cfi_slot){ arch->ra, -arch->word });
}

struct cfi_rule *cfi_rule__new_sigreturn(const struct unwind_arch *arch)
{
	struct cfi_rule head = { .cfa_reg = arch->sp, .nr_saved = arch->nr_regs, .signal = true };
	struct cfi_slot saved[UNWIND_NR_REGS];

	if (!arch->sigframe)
		return NULL;

	for (unsigned int reg = 0; reg < arch->nr_regs; reg++)
		saved[reg] = (struct cfi_slot){ reg, arch->sigframe[reg] };
	return cfi_rule__dup(&head, saved);
}

struct cfi_rule *cfi_rule__add_record(struct cfi_rule *rule, const struct unwind_arch *arch)
{
	struct cfi_rule *longer;

	if (!rule->full) {
		longer = realloc(rule, sizeof(*rule) + (rule->nr_saved + 1) * sizeof(*rule->saved));
		if (!longer)
			return rule;

		rule = longer;
		rule->saved[rule->nr_saved++] = (struct cfi_slot){ arch->fp, -2 * arch->word };
		rule->same &= ~BIT_ULL(arch->fp);
	}
	rule->frame_record = true;
	return rule;
}

void cfi_rule__delete(struct cfi_rule *rule)
{
	if (rule)
		free(rule->full);
	free(rule);
}

struct cfi_rule *cfi_rule__keep(struct cfi_rule *rule, struct cfi_rule **list)
{
	if (rule) {
		rule->next = *list;
		*list = rule;
	}
	return rule;
}

void cfi_rule__delete_list(struct cfi_rule *list)
{
	while (list) {
		struct cfi_rule *next = list->next;

		cfi_rule__delete(list);
		list = next;
	}
}

/*
 * Load @reg from its slot. An epilogue's rule may still name a slot that it has
 * popped, which is below the dump; the register then has its value back.
 *
 * Returns -EINVAL for a return address down there: no longer dump would hold it.
 */
static inline int restore(struct cfi_state *state, u64 was_valid, unsigned int reg, u64 addr)
{
	u64 val;

	if (unwind_dump__read(&state->dump, addr, state->arch->word, &val)) {
		cfi_state__set(state, reg, val);
	} else if (addr < state->dump.start) {
		if (reg == state->arch->pc)
			return -EINVAL;
		/* On arm64, Go keeps its frame record below SP, and the register points at it. */
		if (state->regs[reg] != addr)
			state->valid |= was_valid & BIT_ULL(reg);
	}
	return 0;
}

static int step_indirect(const struct cfi_rule *rule, struct cfi_state *state, u64 *cfa)
{
	u64 was_valid = state->valid, base = state->regs[rule->indirect.reg], saved_sp;

	if (!cfi_state__has(state, rule->indirect.reg))
		return -EINVAL;
	if (!unwind_dump__read(&state->dump, base + rule->cfa_offset, state->arch->word, &saved_sp))
		return -ERANGE;

	*cfa = saved_sp + rule->indirect.addend;
	state->valid &= rule->same;
	cfi_state__set(state, state->arch->sp, *cfa);

	for (unsigned int i = 0; i < rule->nr_saved; i++) {
		restore(state, was_valid, rule->saved[i].reg,
			(i < rule->indirect.nr_slots ? base : *cfa) + rule->saved[i].offset);
	}
	return 0;
}

static int step_compact(const struct cfi_rule *rule, struct cfi_state *state, u64 *cfa)
{
	u64 was_valid = state->valid, valid = was_valid & rule->same, base;
	const struct unwind_dump dump = state->dump;
	const struct unwind_arch *arch = state->arch;

	if (!cfi_state__has(state, rule->cfa_reg))
		return rule->cfa_reg == CFI_CFA_INDIRECT ?
		       step_indirect(rule, state, cfa) : -EINVAL;

	base = state->regs[rule->cfa_reg] + rule->cfa_offset;
	*cfa = base;
	state->regs[arch->sp] = base;
	state->valid = BIT_ULL(arch->sp);

	for (const struct cfi_slot *slot = rule->saved, *end = slot + rule->nr_saved; slot < end;
	     slot++) {
		u64 offset = base + slot->offset - dump.start;

		/* The hot path of all unwinding: a whole word within the dump. */
		if (arch->word == 8 && offset % 8 == 0 && offset / 8 < dump.size / 8 &&
		    dump.data[offset / 8] != UNWIND_DUMP_HOLE) {
			state->regs[slot->reg] = dump.data[offset / 8];
			valid |= BIT_ULL(slot->reg);
		} else if (restore(state, was_valid, slot->reg, base + slot->offset)) {
			return -EINVAL;
		}
	}
	state->valid |= valid;
	return 0;
}

static int step_full(const struct cfi_rule *rule, struct cfi_state *state, u64 *cfa)
{
	const struct cfi_state old = *state;
	Dwarf_Op *ops;
	size_t nr;
	int err;

	if (dwarf_frame_cfa(rule->full, &ops, &nr))
		return -EINVAL;

	err = cfi_expr__eval(ops, nr, &old, 0, cfa);
	if (err)
		return err;

	state->valid &= rule->same;
	cfi_state__set(state, old.arch->sp, *cfa);

	for (unsigned int reg = 0; reg < old.arch->nr_regs; reg++) {
		struct column col;
		u64 val;

		column__read(&col, old.arch, rule->full, reg);
		if (col.kind == UNDEFINED || col.kind == SAME)
			continue;

		err = cfi_expr__eval(col.ops, col.nr, &old, *cfa, &val);
		if (err && reg == old.arch->ra)
			return err;
		if (err)
			continue;

		if (col.kind == IS_EXPR)
			cfi_state__set(state, reg, val);
		else if (restore(state, old.valid, reg, val))
			return -EINVAL;
	}

	/* See cfi_rule__add_record(). */
	if (rule->frame_record) {
		state->valid &= ~BIT_ULL(old.arch->fp);
		restore(state, old.valid, old.arch->fp, *cfa - 2 * old.arch->word);
	}
	return 0;
}

int cfi_rule__step(const struct cfi_rule *rule, struct cfi_state *state, u64 *cfa)
{
	const struct unwind_arch *arch = state->arch;
	int err = rule->full ? step_full(rule, state, cfa) : step_compact(rule, state, cfa);

	if (err)
		return err;
	if ((rule->signal || rule->interrupts) && cfi_state__has(state, arch->pc))
		return 0;
	if (!cfi_state__has(state, arch->ra))
		return rule->same >> arch->ra & 1 ? -EINVAL : -ERANGE;
	if (rule->signal && arch->link_register)
		return -ERANGE;

	/* The call overwrote the caller's own link register. */
	state->valid &= ~BIT_ULL(arch->ra);
	cfi_state__set(state, arch->pc, state->regs[arch->ra] & arch->address_mask);
	return 0;
}
