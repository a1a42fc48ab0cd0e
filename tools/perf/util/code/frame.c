// SPDX-License-Identifier: GPL-2.0
/* Between the states of the tracker and the frames that they imply. */
#include "code/frame.h"

#include <string.h>
#include <linux/bits.h>

static void code_frame__save(struct code_frame *frame, int i, s32 slot)
{
	frame->saved |= BIT(i);
	frame->slots[i] = slot;
}

void code_frame__init(struct code_frame *frame, const struct code_isa *isa)
{
	memset(frame, 0, sizeof(*frame));
	frame->cfa_reg = isa->sp;
	frame->cfa_offset = code_isa__pushed(isa);
	frame->height = frame->cfa_offset;
	frame->same = BIT(isa->nr_kept) - 1;
	if (!isa->link_register) {
		frame->same &= ~BIT(CODE_KEPT_RA);
		code_frame__save(frame, CODE_KEPT_RA, -isa->word);
	}
}

bool code_frame__is_empty(const struct code_frame *frame, const struct code_isa *isa)
{
	return frame->height == code_isa__pushed(isa);
}

static bool is_from_cfa(const struct code_state *state, struct code_value value)
{
	return code_value__is_near(value, CODE_VALUE(state->isa->sp, 0));
}

static bool has_record(const struct code_state *state)
{
	const struct code_isa *isa = state->isa;
	struct code_value fp = state->regs[isa->fp];

	return code_value__equal(code_state__load(state, fp), CODE_VALUE(isa->fp, 0)) &&
	       code_value__equal(code_state__load(state, code_value__plus(fp, isa->word)),
				 CODE_VALUE(isa->ra, 0));
}

static bool cfa_in_reg(struct code_frame *frame, const struct code_state *state, u8 reg)
{
	if (!is_from_cfa(state, state->regs[reg]))
		return false;

	frame->cfa_reg = reg;
	frame->cfa_offset = -state->regs[reg].offset;
	return true;
}

/* Is the old stack pointer kept in the realigned frame, which @reg points into? */
static bool cfa_in_cell(struct code_frame *frame, const struct code_state *state, u8 reg)
{
	for (int i = 0; i < state->nr_cells; i++) {
		const struct code_cell *cell = &state->cells[i];

		if (is_from_cfa(state, cell->value) &&
		    code_value__is_near(cell->addr, state->regs[reg])) {
			frame->indirect = true;
			frame->cfa_reg = reg;
			frame->cfa_offset = cell->addr.offset - state->regs[reg].offset;
			frame->cfa_addend = -cell->value.offset;
			return true;
		}
	}
	return false;
}

/* Prefer what is still known when the frame is a caller's. */
static bool find_cfa(struct code_frame *frame, const struct code_state *state)
{
	const struct code_isa *isa = state->isa;

	if (frame->record &&
	    (cfa_in_reg(frame, state, isa->fp) || cfa_in_cell(frame, state, isa->fp)))
		return true;
	if (cfa_in_reg(frame, state, isa->sp) || cfa_in_cell(frame, state, isa->sp))
		return true;

	for (int i = CODE_KEPT_FP; i < isa->nr_kept; i++) {
		if (cfa_in_reg(frame, state, isa->kept[i]))
			return true;
	}
	for (int reg = 0; reg < CODE_REG_TEMP; reg++) {
		if (reg != isa->ra && cfa_in_reg(frame, state, reg))
			return true;
	}
	return false;
}

static bool code_frame__is_sound(const struct code_frame *frame, const struct code_isa *isa)
{
	if (!((frame->same | frame->saved) & BIT(CODE_KEPT_RA)))
		return false;

	for (int i = 0; i < isa->nr_kept; i++) {
		if ((frame->saved & ~frame->by_reg & BIT(i)) && frame->slots[i] >= 0)
			return false;
	}
	return frame->cfa_reg != isa->sp || frame->indirect ||
	       frame->cfa_offset >= code_isa__pushed(isa);
}

bool code_frame__of_state(struct code_frame *frame, const struct code_state *state)
{
	const struct code_isa *isa = state->isa;
	struct code_value sp = code_state__sp(state), base;

	memset(frame, 0, sizeof(*frame));
	frame->record = has_record(state);
	frame->height = is_from_cfa(state, sp) ? -sp.offset : CODE_HEIGHT_UNKNOWN;
	if (!find_cfa(frame, state))
		return false;

	base = state->regs[frame->cfa_reg];
	for (int i = 0; i < isa->nr_kept; i++) {
		u8 reg = isa->kept[i];
		const struct code_cell *cell = code_state__saved(state, reg);

		if (cell && is_from_cfa(state, cell->addr)) {
			code_frame__save(frame, i, cell->addr.offset);
		} else if (cell && code_value__is_near(cell->addr, base)) {
			code_frame__save(frame, i, cell->addr.offset - base.offset);
			frame->by_reg |= BIT(i);
		} else if (code_value__equal(state->regs[reg], CODE_VALUE(reg, 0))) {
			frame->same |= BIT(i);
		}
	}
	return code_frame__is_sound(frame, isa);
}

bool code_frame__of_exit(struct code_frame *frame, const struct code_state *state)
{
	const struct code_isa *isa = state->isa;
	struct code_value cfa = code_state__exit_sp(state);

	/* A stack pointer that is loaded from elsewhere is that of another stack. */
	if (cfa.base >= CODE_REG_TEMP || (cfa.loaded && cfa.base != isa->sp && cfa.base != isa->fp))
		return false;

	memset(frame, 0, sizeof(*frame));
	frame->cfa_reg = cfa.base;
	frame->indirect = cfa.loaded;
	frame->cfa_offset = cfa.loaded ? cfa.slot : cfa.offset;
	frame->cfa_addend = cfa.loaded ? cfa.offset : 0;
	frame->height = is_from_cfa(state, cfa) ? cfa.offset : CODE_HEIGHT_UNKNOWN;

	for (int i = 0; i < isa->nr_kept; i++) {
		u8 reg = isa->kept[i];
		struct code_value value = i == CODE_KEPT_RA ? code_state__exit_address(state) :
							      state->regs[reg];

		/* i386's get_pc_thunk loads the return address, which restores nothing. */
		if (i != CODE_KEPT_RA && code_value__equal(value, code_state__exit_address(state)))
			continue;

		if (code_value__equal(value, CODE_VALUE(reg, 0))) {
			frame->same |= BIT(i);
		} else if (value.loaded && !value.offset && value.base == cfa.base) {
			code_frame__save(frame, i, value.slot - (cfa.loaded ? 0 : cfa.offset));
			frame->by_reg |= cfa.loaded << i;
		}
	}

	if (!isa->link_register) {
		/* Values are followed through one load, and this would be the second. */
		if (cfa.loaded)
			code_frame__save(frame, CODE_KEPT_RA, -isa->word);
		if (frame->slots[CODE_KEPT_RA] != -isa->word)
			return false;
	}
	return code_frame__is_sound(frame, isa);
}

void code_frame__to_state(const struct code_frame *frame, const struct code_isa *isa,
			  struct code_state *state)
{
	struct code_value cfa = CODE_VALUE(isa->sp, 0), base = CODE_VALUE(BASE_MOVED, 0);

	code_state__init(state, isa);
	for (int reg = 0; reg < CODE_NR_REGS; reg++)
		state->regs[reg] = CODE_VALUE(BASE_UNKNOWN, 0);

	if (frame->height != CODE_HEIGHT_UNKNOWN)
		state->regs[isa->sp] = code_value__plus(cfa, -frame->height);
	else
		state->regs[isa->sp] = (struct code_value){ .base = BASE_MOVED, .slot = 1 };

	for (int i = 0; i < isa->nr_kept; i++) {
		struct code_value value = CODE_VALUE(isa->kept[i], 0);

		if (frame->same & BIT(i))
			state->regs[isa->kept[i]] = value;
		if (frame->saved & BIT(i))
			code_state__store(state,
					  code_value__plus(frame->by_reg & BIT(i) ? base : cfa,
							   frame->slots[i]), value);
	}

	if (!frame->indirect) {
		state->regs[frame->cfa_reg] = code_value__plus(cfa, -frame->cfa_offset);
		return;
	}
	state->regs[frame->cfa_reg] = base;
	code_state__store(state, code_value__plus(base, frame->cfa_offset),
			  code_value__plus(cfa, -frame->cfa_addend));
	if (frame->record && frame->cfa_reg == isa->fp)
		code_state__store(state, code_value__plus(base, isa->word), CODE_VALUE(isa->ra, 0));
}

struct code_value code_frame__cfa(const struct code_frame *frame, const struct code_state *state)
{
	struct code_value value = code_value__plus(state->regs[frame->cfa_reg], frame->cfa_offset);

	if (!frame->indirect)
		return value;
	return code_value__plus(code_state__load(state, value), frame->cfa_addend);
}
