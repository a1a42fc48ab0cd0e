// SPDX-License-Identifier: GPL-2.0
/* What arm64 instructions do to the general registers and the stack. */
#include <linux/bitops.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "code/text.h"
#include "unwind-cfi/arch-arm64.h"

#define INSN_LEN	4
#define INSN_NOP	0xd503201f
#define INSN_BTI_C	0xd503245f
/* Linkers' stubs jump through these two. */
#define IP0		16
#define IP1		17
/* In a register field: the stack pointer or zero, depending on the instruction. */
#define SP_OR_ZERO	31

static u32 field(u32 insn, unsigned int high, unsigned int low)
{
	return insn >> low & (BIT(high - low + 1) - 1);
}

static s32 signed_field(u32 insn, unsigned int high, unsigned int low)
{
	return sign_extend64(insn >> low, high - low);
}

#define RD(insn)	field(insn, 4, 0)
#define RN(insn)	field(insn, 9, 5)
#define RT2(insn)	field(insn, 14, 10)
#define RM(insn)	field(insn, 20, 16)
#define IS_64(insn)	field(insn, 31, 31)

/* Write a register of a kind of instruction in which 31 is zero. */
static void clobber(struct code_effect *effect, u32 reg)
{
	if (reg != SP_OR_ZERO)
		effect->clobbers |= BIT_ULL(reg);
}

static void decode_immediate(u32 insn, struct code_effect *effect)
{
	bool sets_flags = field(insn, 29, 29);
	s32 imm;

	switch (field(insn, 25, 23)) {
	case 2: /* add, sub */
		imm = field(insn, 21, 10) << (field(insn, 22, 22) * 12);
		if (!IS_64(insn) || (sets_flags && RD(insn) == SP_OR_ZERO))
			break;
		code_effect__add(effect, MOVE_SET, RD(insn), RN(insn),
				 field(insn, 30, 30) ? -imm : imm);
		return;
	case 4: /* and, orr and eor may write SP; ands does not */
		if (field(insn, 30, 29) == 3)
			break;
		effect->clobbers = BIT_ULL(RD(insn));
		return;
	case 5: /* movz */
		if (field(insn, 30, 29) != 2 || field(insn, 22, 21) || RD(insn) == SP_OR_ZERO)
			break;
		code_effect__add(effect, MOVE_SET, RD(insn), CODE_REG_NONE, field(insn, 20, 5));
		return;
	default:
		break;
	}
	clobber(effect, RD(insn));
}

static void decode_register(u32 insn, struct code_effect *effect)
{
	if ((insn & 0xffe0ffe0) == 0xaa0003e0 && RD(insn) != SP_OR_ZERO && RM(insn) != SP_OR_ZERO) {
		/* mov */
		code_effect__add(effect, MOVE_SET, RD(insn), RM(insn), 0);
	} else if ((insn & 0xffe0fc1f) == 0xeb20601f && RM(insn) != SP_OR_ZERO) {
		/* cmp, in the form that takes SP */
		code_effect__add(effect, MOVE_COMPARE, RN(insn), RM(insn), 0);
	} else if ((insn & 0xbfe0fc00) == 0x8b206000 && RM(insn) != SP_OR_ZERO) {
		/* add and sub, likewise */
		code_effect__add_sum(effect, field(insn, 30, 30), RD(insn), RN(insn), RM(insn));
	} else if ((insn & 0x3fe00000) == 0x0b200000) {
		/* the same with an extension or a shift */
		effect->clobbers = BIT_ULL(RD(insn));
	} else if ((insn & 0xffff8000) == 0xdac10000 || (insn & 0x1fe00000) == 0x1a400000) {
		/* pac, aut and xpac change only a signature, and ccmp only the flags. */
	} else {
		clobber(effect, RD(insn));
	}
}

/* Load or store @reg at @offset from the base register. */
static void transfer(u32 insn, struct code_effect *effect, bool is_load, bool is_word, u32 reg,
		     s32 offset)
{
	bool is_vector = field(insn, 26, 26), followed = is_word && !is_vector && reg != SP_OR_ZERO;

	if (!is_load)
		code_effect__add(effect, MOVE_STORE, followed ? reg : CODE_REG_NONE, RN(insn),
				 offset);
	else if (followed && reg != RN(insn))
		code_effect__add(effect, MOVE_LOAD, reg, RN(insn), offset);
	else if (!is_vector)
		clobber(effect, reg);
}

/* The addressing modes, as pairs and single registers with nine bits of offset number them. */
enum { POST_INDEX = 1, PRE_INDEX = 3 };

static void write_back(u32 insn, struct code_effect *effect, u32 mode, s32 offset)
{
	if (mode == POST_INDEX || mode == PRE_INDEX)
		code_effect__add(effect, MOVE_SET, RN(insn), RN(insn), offset);
}

static void decode_pair(u32 insn, struct code_effect *effect)
{
	u32 opc = field(insn, 31, 30), mode = field(insn, 24, 23);
	bool is_load = field(insn, 22, 22), is_vector = field(insn, 26, 26);
	/* stgp counts in tag granules. */
	int size = is_vector ? 4 << opc : opc == 2 ? 8 : opc == 1 && !is_load ? 16 : 4;
	s32 offset = signed_field(insn, 21, 15) * size, first = mode == POST_INDEX ? 0 : offset;

	transfer(insn, effect, is_load, size == 8, RD(insn), first);
	transfer(insn, effect, is_load, size == 8, RT2(insn), first + size);
	write_back(insn, effect, mode, offset);
}

static void decode_single(u32 insn, struct code_effect *effect)
{
	u32 size = field(insn, 31, 30), opc = field(insn, 23, 22), mode = field(insn, 11, 10);
	bool is_vector = field(insn, 26, 26), is_load = is_vector ? opc & 1 : opc;
	bool is_prefetch = !is_vector && size == 3 && opc == 2;
	s32 offset = signed_field(insn, 20, 12);

	if (is_prefetch)
		return;

	if (field(insn, 24, 24)) {
		offset = field(insn, 21, 10) << (is_vector && opc >= 2 ? 4 : size);
		transfer(insn, effect, is_load, size == 3, RD(insn), offset);
	} else if (!field(insn, 21, 21)) {
		transfer(insn, effect, is_load, size == 3, RD(insn),
			 mode == POST_INDEX ? 0 : offset);
		write_back(insn, effect, mode, offset);
	} else if (!is_vector && (is_load || mode != 2)) {
		/* A load with an index, or an atomic operation. */
		clobber(effect, RD(insn));
	}
}

static void decode_memory(u32 insn, struct code_effect *effect)
{
	bool is_vector = field(insn, 26, 26), is_load = field(insn, 22, 22);

	switch (field(insn, 29, 28)) {
	case 3:
		decode_single(insn, effect);
		break;
	case 2:
		decode_pair(insn, effect);
		break;
	case 1: /* literals, of which 3 is a prefetch; tags, and ordered accesses */
		if (!is_vector && !field(insn, 24, 24) && field(insn, 31, 30) != 3)
			clobber(effect, RD(insn));
		else if ((insn & 0xff200400) == 0xd9200400)
			write_back(insn, effect, field(insn, 11, 10),
				   signed_field(insn, 20, 12) * 16);
		break;
	default:
		if (!is_vector) {
			/* Exclusive accesses and cas. Fields that are not used hold 31. */
			clobber(effect, RM(insn));
			if (is_load) {
				clobber(effect, RD(insn));
				clobber(effect, RT2(insn));
			}
		} else if ((insn & 0xbfbf0000) == 0x0c9f0000) {
			/* ld1 to st4 of whole vectors, which step the base past them */
			static const u8 nr_vectors[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };

			write_back(insn, effect, POST_INDEX,
				   nr_vectors[field(insn, 15, 12)] * (8 << field(insn, 30, 30)));
		} else if (field(insn, 23, 23)) {
			effect->clobbers = BIT_ULL(RN(insn));
		}
	}
}

/* The target of b, bl, b.cond, cbz or tbz; 0 for other instructions. */
static u64 branch_target(u32 insn, u64 addr)
{
	if ((insn & 0x7c000000) == 0x14000000)
		return addr + signed_field(insn, 25, 0) * INSN_LEN;
	if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7e000000) == 0x34000000)
		return addr + signed_field(insn, 23, 5) * INSN_LEN;
	if ((insn & 0x7e000000) == 0x36000000)
		return addr + signed_field(insn, 18, 5) * INSN_LEN;
	return 0;
}

/* br, blr and ret, and their forms that authenticate the pointer. */
static enum code_flow register_flow(u32 insn)
{
	bool authenticates = field(insn, 11, 11);

	switch (field(insn, 23, 21)) {
	case 0:
		return RN(insn) == ARM64_LR ? FLOW_RETURN :
		       RN(insn) == IP0 || RN(insn) == IP1 ? FLOW_TAIL_CALL : FLOW_INDIRECT;
	case 1:
		return FLOW_CALL;
	case 2:
		return authenticates || RN(insn) == ARM64_LR ? FLOW_RETURN : FLOW_INDIRECT;
	default:
		return FLOW_STOP;
	}
}

static void decode_control(u32 insn, u64 addr, struct code_effect *effect)
{
	effect->target = branch_target(insn, addr);

	if ((insn & 0x7c000000) == 0x14000000)
		effect->flow = field(insn, 31, 31) ? FLOW_CALL : FLOW_JUMP;
	else if ((insn & 0xff00000e) == 0x54000000)
		effect->flow = insn & 1 ? FLOW_BRANCH_UNEQUAL : FLOW_BRANCH_EQUAL;
	else if (effect->target)
		effect->flow = FLOW_BRANCH;
	else if ((insn & 0xfe000000) == 0xd6000000)
		effect->flow = register_flow(insn);
	else if (insn == INSN_NOP)
		effect->flow = FLOW_PADDING;
	else if ((insn & 0xffe0001f) == 0xd4000001) /* svc */
		clobber(effect, 0);
	else if ((insn & 0xffe00000) == 0xd5200000) /* mrs */
		clobber(effect, RD(insn));
	else if ((insn & 0xffe00000) != 0xd5000000) /* not a hint, a barrier or msr */
		effect->flow = FLOW_STOP;
}

/* The few vector instructions that write a general register. */
static void decode_vector(u32 insn, struct code_effect *effect)
{
	/* Of the conversions, scvtf, ucvtf and fmov from a general register go the other way. */
	bool converts = (insn & 0x5f20fc00) == 0x1e200000 || (insn & 0x5f200000) == 0x1e000000;
	u32 opcode = field(insn, 18, 16);

	if ((insn & 0xffa0f800) == 0x04205000) /* addvl, addpl */
		effect->clobbers = BIT_ULL(RD(insn));
	else if ((converts && opcode != 2 && opcode != 3 && opcode != 7) ||
		 (insn & 0xbfe0ec00) == 0x0e002c00 ||	/* smov, umov */
		 (insn & 0xfffff800) == 0x04bf5000 ||	/* rdvl */
		 (insn & 0xff20e000) == 0x0420e000)	/* cntb, incb and the like */
		clobber(effect, RD(insn));
}

static void arm64__effect(const struct code_text *text, u64 addr, struct code_effect *effect)
{
	u32 insn = get_unaligned_le32(code_text__at(text, addr, INSN_LEN));

	effect->len = INSN_LEN;
	if (!field(insn, 31, 25)) /* udf */
		effect->flow = FLOW_STOP;
	else if (field(insn, 28, 26) == 4)
		decode_immediate(insn, effect);
	else if (field(insn, 28, 26) == 5)
		decode_control(insn, addr, effect);
	else if (field(insn, 27, 25) == 5)
		decode_register(insn, effect);
	else if (field(insn, 27, 27) && !field(insn, 25, 25))
		decode_memory(insn, effect);
	else
		decode_vector(insn, effect);
}

static u64 arm64__next_far_branch(const struct code_text *text, u64 *offset, bool *is_call)
{
	for (; *offset + INSN_LEN <= text->size; *offset += INSN_LEN) {
		u32 insn = get_unaligned_le32(text->bytes + *offset);
		u64 target = branch_target(insn, text->addr + *offset);

		if (target) {
			*is_call = (insn & 0xfc000000) == 0x94000000;
			return target;
		}
	}
	return text->addr + text->size;
}

static u64 arm64__stub_slot(const struct code_text *text, u64 addr)
{
	const u8 *bytes = code_text__at(text, addr, 3 * INSN_LEN);
	u32 adrp, ldr;
	s64 pages;

	if (!bytes)
		return 0;
	if (get_unaligned_le32(bytes) == INSN_BTI_C) {
		bytes += INSN_LEN;
		addr += INSN_LEN;
	}

	/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
	adrp = get_unaligned_le32(bytes);
	ldr = get_unaligned_le32(bytes + INSN_LEN);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;

	pages = signed_field(adrp, 23, 5) * 4 + (s32)field(adrp, 30, 29);
	return (addr & ~0xfffULL) + pages * 0x1000 + field(ldr, 21, 10) * sizeof(u64);
}

const struct code_isa code_isa__arm64 = {
	.word = 8,
	.align = INSN_LEN,
	.sp = ARM64_SP,
	.fp = ARM64_FP,
	.ra = ARM64_LR,
	.link_register = true,
	.nr_kept = 12,
	.kept = { ARM64_LR, ARM64_FP, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28 },
	.decode = arm64__effect,
	.next_far_branch = arm64__next_far_branch,
	.stub_slot = arm64__stub_slot,
};
