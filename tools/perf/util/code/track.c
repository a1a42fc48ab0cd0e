// SPDX-License-Identifier: GPL-2.0
/* Follow the stack pointer and saved registers through instructions. */
#include "code/track.h"

#include <linux/bits.h>

#define OFFSET_MAX	(1 << 30)
#define UNKNOWN		CODE_VALUE(BASE_UNKNOWN, 0)

struct code_value code_value__plus(struct code_value value, s64 offset)
{
	offset += value.offset;
	if (value.base == BASE_UNKNOWN || offset <= -OFFSET_MAX || offset >= OFFSET_MAX)
		return UNKNOWN;

	value.offset = offset;
	return value;
}

void code_state__init(struct code_state *state, const struct code_isa *isa)
{
	state->isa = isa;
	state->compared = CODE_REG_NONE;
	state->has_popped = false;
	state->nr_cells = 0;
	for (int reg = 0; reg < CODE_NR_REGS; reg++)
		state->regs[reg] = CODE_VALUE(reg, 0);
}

static u64 code_isa__kept_mask(const struct code_isa *isa)
{
	u64 mask = 0;

	for (int i = 0; i < isa->nr_kept; i++)
		mask |= BIT_ULL(isa->kept[i]);
	return mask;
}

/* Keep the order: of two copies of a value, the first is the one to trust. */
static void drop_cell(struct code_state *state, int i)
{
	for (state->nr_cells--; i < state->nr_cells; i++)
		state->cells[i] = state->cells[i + 1];
}

static const struct code_cell *find_cell(const struct code_state *state, struct code_value addr)
{
	for (int i = 0; i < state->nr_cells; i++) {
		if (code_value__equal(state->cells[i].addr, addr))
			return &state->cells[i];
	}
	return NULL;
}

const struct code_cell *code_state__saved(const struct code_state *state, u8 reg)
{
	for (int i = 0; i < state->nr_cells; i++) {
		if (code_value__equal(state->cells[i].value, CODE_VALUE(reg, 0)))
			return &state->cells[i];
	}
	return NULL;
}

struct code_value code_state__load(const struct code_state *state, struct code_value addr)
{
	const struct code_cell *cell = find_cell(state, addr);

	if (cell)
		return cell->value;
	if (addr.loaded || addr.base >= CODE_NR_REGS)
		return UNKNOWN;
	return (struct code_value){ .base = addr.base, .slot = addr.offset, .loaded = true };
}

static bool is_worth_a_cell(const struct code_state *state, struct code_value addr,
			    struct code_value value)
{
	const struct code_isa *isa = state->isa;

	if (addr.loaded || (addr.base != isa->sp && addr.base != BASE_MOVED && !state->has_popped))
		return false;
	if (value.loaded)
		return state->has_popped;

	/* Pointers into the frame abound, and matter only once the stack pointer is lost. */
	if (value.base == isa->sp)
		return addr.base == BASE_MOVED && state->nr_cells < CODE_CELLS_MAX - 2;

	/* A function that realigns its stack copies the return address, for a frame record. */
	return !value.offset && (code_isa__kept_mask(isa) >> value.base & 1) &&
	       (value.base == isa->ra || !code_state__saved(state, value.base));
}

void code_state__store(struct code_state *state, struct code_value addr, struct code_value value)
{
	const struct code_cell *old = find_cell(state, addr);

	if (old)
		drop_cell(state, old - state->cells);
	if (state->nr_cells < CODE_CELLS_MAX && is_worth_a_cell(state, addr, value))
		state->cells[state->nr_cells++] = (struct code_cell){ addr, value };
}

static void set_sp(struct code_state *state, struct code_value sp, u64 addr)
{
	struct code_value old = code_state__sp(state);

	if (sp.base == BASE_UNKNOWN)
		sp = (struct code_value){ .base = BASE_MOVED, .slot = addr };
	state->regs[state->isa->sp] = sp;

	/* What is popped is gone. Below a stack pointer that only falls lies the red zone. */
	if (code_value__is_near(sp, old) && sp.offset <= old.offset)
		return;
	for (int i = state->nr_cells - 1; i >= 0; i--) {
		if (code_value__is_near(state->cells[i].addr, sp) &&
		    state->cells[i].addr.offset < sp.offset)
			drop_cell(state, i);
	}
}

static void set_reg(struct code_state *state, u8 reg, struct code_value value, u64 addr)
{
	if (reg == state->isa->sp || reg == state->compared)
		state->compared = CODE_REG_NONE;

	if (reg == state->isa->sp)
		set_sp(state, value, addr);
	else
		state->regs[reg] = value;
}

static struct code_value get_reg(const struct code_state *state, u8 reg, struct code_value none)
{
	return reg == CODE_REG_NONE ? none : state->regs[reg];
}

static void run_move(struct code_state *state, const struct code_move *move, u64 addr)
{
	struct code_value value = get_reg(state, move->src, CODE_VALUE(BASE_ZERO, 0)), other;
	const struct code_cell *cell;
	u8 sp = state->isa->sp;

	value = code_value__plus(value, move->imm);
	switch (move->kind) {
	case MOVE_ADD:
	case MOVE_SUB:
		other = state->regs[move->other];
		if (other.base != BASE_ZERO)
			value = UNKNOWN;
		value = code_value__plus(value, move->kind == MOVE_ADD ? other.offset :
									 -other.offset);
		break;
	case MOVE_LOAD:
		cell = find_cell(state, value);
		value = code_state__load(state, value);
		/* The register is restored. A path that never saved it may join this one. */
		if (cell && code_value__equal(value, CODE_VALUE(move->reg, 0)))
			drop_cell(state, cell - state->cells);
		break;
	case MOVE_STORE:
		code_state__store(state, value, get_reg(state, move->reg, UNKNOWN));
		return;
	case MOVE_COMPARE:
		state->compared = move->reg == sp ? move->src :
				  move->src == sp ? move->reg : CODE_REG_NONE;
		return;
	case MOVE_SET:
	default:
		break;
	}
	set_reg(state, move->reg, value, addr);
}

void code_state__step(struct code_state *state, const struct code_effect *effect, u64 addr)
{
	/* Which instructions set the flags is not known, so a comparison lasts for just one. */
	if (!code_effect__is_branch(effect) &&
	    !(effect->nr_moves == 1 && effect->moves[0].kind == MOVE_STORE))
		state->compared = CODE_REG_NONE;

	for (int i = 0; i < effect->nr_moves; i++)
		run_move(state, &effect->moves[i], addr);
	for (u64 todo = effect->clobbers; todo; todo &= todo - 1)
		set_reg(state, __builtin_ctzll(todo), UNKNOWN, addr);
}

/* A loop that probes the stack lowers the stack pointer until it equals another register. */
bool code_state__branch(struct code_state *state, const struct code_effect *effect, bool taken)
{
	struct code_value *sp = &state->regs[state->isa->sp];
	struct code_value limit = get_reg(state, state->compared, UNKNOWN);

	state->compared = CODE_REG_NONE;
	if (effect->flow != (taken ? FLOW_BRANCH_EQUAL : FLOW_BRANCH_UNEQUAL) ||
	    !code_value__is_near(limit, CODE_VALUE(state->isa->sp, 0)) ||
	    (code_value__is_near(limit, *sp) && limit.offset > sp->offset))
		return false;

	*sp = limit;
	return true;
}

void code_state__call(struct code_state *state, unsigned int pops)
{
	const struct code_isa *isa = state->isa;
	u64 preserved = (code_isa__kept_mask(isa) & ~BIT_ULL(isa->ra)) | BIT_ULL(isa->sp);

	for (int reg = 0; reg < CODE_NR_REGS; reg++) {
		if (!(preserved >> reg & 1))
			state->regs[reg] = UNKNOWN;
	}
	state->regs[isa->sp] = code_value__plus(code_state__sp(state), pops);
}

struct code_value code_state__exit_sp(const struct code_state *state)
{
	return code_value__plus(code_state__sp(state), code_isa__pushed(state->isa));
}

struct code_value code_state__exit_address(const struct code_state *state)
{
	return state->isa->link_register ? state->regs[state->isa->ra] :
					   code_state__load(state, code_state__sp(state));
}

bool code_state__meet(struct code_state *state, const struct code_state *other, u64 addr)
{
	/* set_sp() marks a move with the instruction's address, so this differs from those. */
	const struct code_value moved = { .base = BASE_MOVED, .slot = ~addr };
	bool lost = false;

	for (int reg = 0; reg < CODE_NR_REGS; reg++) {
		struct code_value *value = &state->regs[reg];

		if (value->base == BASE_UNKNOWN || code_value__equal(*value, other->regs[reg]) ||
		    (reg == state->isa->sp && code_value__equal(*value, moved)))
			continue;
		*value = reg == state->isa->sp ? moved : UNKNOWN;
		lost = true;
	}

	for (int i = state->nr_cells - 1; i >= 0; i--) {
		const struct code_cell *cell = find_cell(other, state->cells[i].addr);

		if (!cell || !code_value__equal(cell->value, state->cells[i].value)) {
			drop_cell(state, i);
			lost = true;
		}
	}
	state->compared = CODE_REG_NONE;
	return lost;
}
