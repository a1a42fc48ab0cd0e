// SPDX-License-Identifier: GPL-2.0
/* The part of DWARF's stack machine that call frame information may use. */
#include "unwind-cfi/expr.h"

#include <dwarf.h>
#include <errno.h>
#include <linux/kernel.h>

#include "unwind-cfi/arch-arm64.h"

struct machine_state {
	const struct cfi_state *frame;
	u64 cfa;
	unsigned int depth;
	u64 stack[CFI_EXPR_MAX_DEPTH];
};

static s64 as_signed(const struct machine_state *m, u64 val)
{
	return m->frame->arch->word == 4 ? (s32)val : (s64)val;
}

static int push(struct machine_state *m, u64 val)
{
	if (m->depth == CFI_EXPR_MAX_DEPTH)
		return -EINVAL;

	m->stack[m->depth++] = m->frame->arch->word == 4 ? (u32)val : val;
	return 0;
}

static int push_reg(struct machine_state *m, u64 reg, u64 offset)
{
	if (m->frame->vg && reg == ARM64_VG)
		return push(m, m->frame->vg + offset);

	return cfi_state__has(m->frame, reg) ? push(m, m->frame->regs[reg] + offset) : -EINVAL;
}

static int pick(struct machine_state *m, u64 index)
{
	return index < m->depth ? push(m, m->stack[m->depth - 1 - index]) : -EINVAL;
}

/* Move the top entry below the @nr - 1 that follow it. */
static int rotate(struct machine_state *m, unsigned int nr)
{
	u64 top;

	if (m->depth < nr)
		return -EINVAL;

	top = m->stack[m->depth - 1];
	for (unsigned int i = 1; i < nr; i++)
		m->stack[m->depth - i] = m->stack[m->depth - i - 1];
	m->stack[m->depth - nr] = top;
	return 0;
}

static int deref(struct machine_state *m, u64 addr, u64 size)
{
	u64 val;

	if (!size || size > m->frame->arch->word || addr < m->frame->dump.start)
		return -EINVAL;

	return unwind_dump__read(&m->frame->dump, addr, size, &val) ? push(m, val) : -ERANGE;
}

static int binary(struct machine_state *m, u8 atom, u64 a, u64 b)
{
	s64 sa = as_signed(m, a), sb = as_signed(m, b);

	switch (atom) {
	case DW_OP_and:
		return push(m, a & b);
	case DW_OP_or:
		return push(m, a | b);
	case DW_OP_xor:
		return push(m, a ^ b);
	case DW_OP_plus:
		return push(m, a + b);
	case DW_OP_minus:
		return push(m, a - b);
	case DW_OP_mul:
		return push(m, a * b);
	case DW_OP_div:
		return b ? push(m, sb == -1 ? -a : (u64)(sa / sb)) : -EINVAL;
	case DW_OP_mod:
		return b ? push(m, a % b) : -EINVAL;
	case DW_OP_shl:
		return push(m, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(m, b < 64 ? a >> b : 0);
	case DW_OP_shra:
		return push(m, sa >> min_t(u64, b, 63));
	case DW_OP_eq:
		return push(m, sa == sb);
	case DW_OP_ne:
		return push(m, sa != sb);
	case DW_OP_lt:
		return push(m, sa < sb);
	case DW_OP_le:
		return push(m, sa <= sb);
	case DW_OP_gt:
		return push(m, sa > sb);
	case DW_OP_ge:
		return push(m, sa >= sb);
	default:
		return -EINVAL;
	}
}

/* Operations that take at least one operand from the stack. */
static int apply(struct machine_state *m, const Dwarf_Op *op)
{
	u64 top;

	if (!m->depth)
		return -EINVAL;

	top = m->stack[--m->depth];
	switch (op->atom) {
	case DW_OP_drop:
		return 0;
	case DW_OP_deref:
		return deref(m, top, m->frame->arch->word);
	case DW_OP_deref_size:
		return deref(m, top, op->number);
	case DW_OP_plus_uconst:
		return push(m, top + op->number);
	case DW_OP_abs:
		return push(m, as_signed(m, top) < 0 ? -top : top);
	case DW_OP_neg:
		return push(m, -top);
	case DW_OP_not:
		return push(m, ~top);
	default:
		if (!m->depth)
			return -EINVAL;
		m->depth--;
		return binary(m, op->atom, m->stack[m->depth], top);
	}
}

static int execute(struct machine_state *m, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_nop:
	case DW_OP_stack_value:
		return 0;
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(m, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(m, op->number);
	case DW_OP_reg0 ... DW_OP_reg31:
		return push_reg(m, op->atom - DW_OP_reg0, 0);
	case DW_OP_regx:
		return push_reg(m, op->number, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_reg(m, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_reg(m, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return push(m, m->cfa);
	case DW_OP_dup:
		return pick(m, 0);
	case DW_OP_over:
		return pick(m, 1);
	case DW_OP_pick:
		return pick(m, op->number);
	case DW_OP_swap:
		return rotate(m, 2);
	case DW_OP_rot:
		return rotate(m, 3);
	default:
		return apply(m, op);
	}
}

/* The index that the branch at @from leads to; past the last operation, @nr. */
static int branch(const Dwarf_Op *ops, size_t nr, size_t from, size_t *to)
{
	/* The displacement counts from the end of the three-byte operation. */
	u64 offset = ops[from].offset + 3 + (s16)ops[from].number;

	for (*to = 0; *to < nr; ++*to) {
		if (ops[*to].offset == offset && ops[*to].atom != DW_OP_call_frame_cfa)
			return 0;
	}
	return (s16)ops[from].number >= 0 && offset > ops[nr - 1].offset ? 0 : -EINVAL;
}

int cfi_expr__eval(const Dwarf_Op *ops, size_t nr, const struct cfi_state *state, u64 cfa,
		   u64 *result)
{
	struct machine_state m = { .frame = state, .cfa = cfa };
	size_t i = 0;
	int err = 0;

	for (int steps = 0; !err && i < nr; steps++) {
		u8 atom = ops[i].atom;

		if (steps == CFI_EXPR_MAX_STEPS || (atom == DW_OP_bra && !m.depth))
			err = -EINVAL;
		else if (atom != DW_OP_skip && atom != DW_OP_bra)
			err = execute(&m, &ops[i++]);
		else if (atom == DW_OP_skip || m.stack[--m.depth])
			err = branch(ops, nr, i, &i);
		else
			i++;
	}
	if (err || !m.depth)
		return err ?: -EINVAL;

	*result = m.stack[m.depth - 1];
	return 0;
}
