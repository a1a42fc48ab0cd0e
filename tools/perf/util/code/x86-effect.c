// SPDX-License-Identifier: GPL-2.0
/* What x86-64 and i386 instructions do to the general registers and the stack. */
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "code/x86-insn.h"
#include "code/text.h"
#include "unwind-cfi/arch-x86.h"

#define ENDBR_LEN	4
#define REL32_LEN	4

/* The operations that the "reg" field selects for the opcodes 0x81 and 0x83, and for 0xff. */
enum { ALU_ADD = 0, ALU_SUB = 5 };
enum { FF_CALL = 2, FF_CALL_FAR, FF_JUMP, FF_JUMP_FAR, FF_PUSH };

/* The low bits of the opcodes of je and jne. */
enum { CC_EQUAL = 4, CC_UNEQUAL };

static void push(const struct x86_insn *x, struct code_effect *effect, u8 reg)
{
	int size = x->insn.opnd_bytes == 2 ? 2 : x->isa->word;

	code_effect__add(effect, MOVE_STORE, reg, x->isa->sp, -size);
	code_effect__add(effect, MOVE_SET, x->isa->sp, x->isa->sp, -size);
}

static void pop(const struct x86_insn *x, struct code_effect *effect, u8 reg)
{
	int size = x->insn.opnd_bytes == 2 ? 2 : x->isa->word;

	code_effect__add(effect, MOVE_LOAD, reg, x->isa->sp, 0);
	if (reg != x->isa->sp)
		code_effect__add(effect, MOVE_SET, x->isa->sp, x->isa->sp, size);
}

static u64 relative_target(const struct x86_insn *x)
{
	u64 target = x->next + x->insn.immediate.value;

	return x->isa->word == 4 ? (u32)target : target;
}

static void branch(const struct x86_insn *x, struct code_effect *effect)
{
	u8 condition = x->opcode & 0xf;

	effect->target = relative_target(x);
	effect->flow = condition == CC_EQUAL ? FLOW_BRANCH_EQUAL :
		       condition == CC_UNEQUAL ? FLOW_BRANCH_UNEQUAL : FLOW_BRANCH;
}

/* i386 code calls to learn its own address: the next instruction, or get_pc_thunk. */
static void direct_call(const struct code_text *text, const struct x86_insn *x,
			struct code_effect *effect)
{
	u64 target = relative_target(x);
	const u8 *callee = x->isa->word == 4 ? code_text__at(text, target, 4) : NULL;

	if (callee && target == x->next) {
		push(x, effect, CODE_REG_NONE);
	} else if (callee && callee[0] == 0x8b && (callee[1] & 0xc7) == 0x04 &&
		   callee[2] == 0x24 && callee[3] == 0xc3) {
		/* mov (%esp), %reg; ret */
		effect->clobbers = BIT_ULL(X86_MODRM_REG(callee[1]));
	} else {
		effect->flow = FLOW_CALL;
		effect->target = target;
	}
}

static bool group_ff(const struct x86_insn *x, struct code_effect *effect)
{
	switch (x->extension) {
	case FF_CALL:
		/* call *%gs:0x10 is how i386 enters the kernel, from a stack of any alignment. */
		if (x->isa->word == 4 && x->insn.kaddr[0] == X86_PREFIX_GS) {
			effect->clobbers = BIT_ULL(I386_EAX);
			return true;
		}
		effect->flow = FLOW_CALL;
		effect->slot = x->address;
		return true;
	case FF_JUMP:
		effect->flow = x->address ? FLOW_TAIL_CALL : FLOW_INDIRECT;
		effect->slot = x->address;
		return true;
	case FF_PUSH:
		if (x->base != CODE_REG_NONE)
			code_effect__add(effect, MOVE_LOAD, CODE_REG_TEMP, x->base, x->disp);
		push(x, effect, x->base != CODE_REG_NONE ? CODE_REG_TEMP : x->rm);
		return true;
	case FF_CALL_FAR:
	case FF_JUMP_FAR:
		effect->flow = FLOW_STOP;
		return true;
	default:
		return false;
	}
}

/* The one-byte opcodes that change the flow, or use the stack implicitly. */
static bool decode_control(const struct code_text *text, struct x86_insn *x,
			   struct code_effect *effect)
{
	const struct code_isa *isa = x->isa;

	switch (x->opcode) {
	case 0x50 ... 0x57:
		push(x, effect, x->opcode_reg);
		return true;
	case 0x58 ... 0x5f:
		pop(x, effect, x->opcode_reg);
		return true;
	case 0x06: case 0x0e: case 0x16: case 0x1e: case 0x68: case 0x6a: case 0x9c:
		/* push a segment, a constant or the flags */
		push(x, effect, CODE_REG_NONE);
		return true;
	case 0x07: case 0x17: case 0x1f: case 0x8f: case 0x9d:
		/* pop a segment, any operand or the flags */
		pop(x, effect, x->rm != CODE_REG_NONE ? x->rm : CODE_REG_TEMP);
		return true;
	case 0x60: /* pusha */
		code_effect__add(effect, MOVE_SET, isa->sp, isa->sp, -8 * isa->word);
		return true;
	case 0x61: /* popa */
		code_effect__add(effect, MOVE_SET, isa->sp, isa->sp, 8 * isa->word);
		effect->clobbers = GENMASK_ULL(I386_EDI, I386_EAX) & ~BIT_ULL(isa->sp);
		return true;
	case 0xc8: /* enter */
		push(x, effect, isa->fp);
		code_effect__add(effect, MOVE_SET, isa->fp, isa->sp, 0);
		effect->clobbers = BIT_ULL(isa->sp);
		return true;
	case 0xc9: /* leave */
		code_effect__add(effect, MOVE_SET, isa->sp, isa->fp, 0);
		pop(x, effect, isa->fp);
		return true;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* loop, jcxz */
		branch(x, effect);
		effect->clobbers = x86_insn__writes(x);
		return true;
	case 0xe8:
		direct_call(text, x, effect);
		return true;
	case 0xe9: case 0xeb:
		effect->flow = FLOW_JUMP;
		effect->target = relative_target(x);
		return true;
	case 0xc2: case 0xc3:
		effect->flow = FLOW_RETURN;
		effect->pops = x->insn.immediate.value;
		return true;
	case 0x9a: case 0xca: case 0xcb: case 0xcc: case 0xcf: case 0xea: case 0xf1: case 0xf4:
		/* far calls, jumps and returns; int3, int1, hlt */
		effect->flow = FLOW_STOP;
		return true;
	case 0xff:
		return group_ff(x, effect);
	default:
		return false;
	}
}

/* @reg = @src + @imm. Assemblers pad i386 code with moves that change nothing. */
static void set(struct code_effect *effect, u8 reg, u8 src, s32 imm)
{
	if (reg == src && !imm)
		effect->flow = FLOW_PADDING;
	else
		code_effect__add(effect, MOVE_SET, reg, src, imm);
}

/* The one-byte opcodes that move or add whole words. */
static bool decode_word(const struct x86_insn *x, struct code_effect *effect)
{
	bool in_reg = x->rm != CODE_REG_NONE, in_memory = x->base != CODE_REG_NONE;
	u32 imm = x->insn.immediate.value;

	switch (x->opcode) {
	case 0x89: /* mov reg, r/m */
		if (in_reg)
			set(effect, x->rm, x->reg, 0);
		else if (in_memory)
			code_effect__add(effect, MOVE_STORE, x->reg, x->base, x->disp);
		return true;
	case 0x8b: /* mov r/m, reg */
		if (in_reg)
			set(effect, x->reg, x->rm, 0);
		else if (in_memory)
			code_effect__add(effect, MOVE_LOAD, x->reg, x->base, x->disp);
		return in_reg || in_memory;
	case 0x8d: /* lea */
		if (in_memory)
			set(effect, x->reg, x->base, x->disp);
		return in_memory;
	case 0xc7: /* mov imm, r/m */
		if (in_reg && !x->extension)
			set(effect, x->rm, CODE_REG_NONE, imm);
		else if (in_memory)
			code_effect__add(effect, MOVE_STORE, CODE_REG_NONE, x->base, x->disp);
		return true;
	case 0x81: case 0x83:
		if (!in_reg || (x->extension != ALU_ADD && x->extension != ALU_SUB))
			return false;
		code_effect__add(effect, MOVE_SET, x->rm, x->rm,
				 x->extension == ALU_ADD ? imm : -imm);
		return true;
	case 0x01: case 0x29: /* add, sub reg, r/m */
		if (in_reg)
			code_effect__add_sum(effect, x->opcode == 0x29, x->rm, x->rm, x->reg);
		return true;
	case 0x39: case 0x3b: /* cmp */
		if (in_reg)
			code_effect__add(effect, MOVE_COMPARE, x->reg, x->rm, 0);
		return true;
	case 0x87: /* xchg */
		if (!in_reg)
			return false;
		code_effect__add(effect, MOVE_SET, CODE_REG_TEMP, x->reg, 0);
		code_effect__add(effect, MOVE_SET, x->reg, x->rm, 0);
		code_effect__add(effect, MOVE_SET, x->rm, CODE_REG_TEMP, 0);
		return true;
	default:
		return false;
	}
}

static bool decode_one_byte(const struct code_text *text, struct x86_insn *x,
			    struct code_effect *effect)
{
	/* nop; or zeroes, with which linkers fill gaps */
	if ((x->opcode == 0x90 && !x->insn.rex_prefix.nbytes) ||
	    (x->opcode == 0x00 && !x->insn.modrm.value)) {
		effect->flow = FLOW_PADDING;
		return true;
	}
	/* mov imm32, reg */
	if ((x->opcode & ~7) == 0xb8 && x->insn.opnd_bytes == 4 && x->insn.moffset1.value >= 0) {
		set(effect, x->opcode_reg, CODE_REG_NONE, x->insn.moffset1.value);
		return true;
	}
	return decode_control(text, x, effect) ||
	       (x->insn.opnd_bytes == x->isa->word && decode_word(x, effect));
}

/* The opcodes after 0x0f. */
static bool decode_two_bytes(const struct x86_insn *x, struct code_effect *effect)
{
	switch (x->opcode) {
	case 0x80 ... 0x8f:
		branch(x, effect);
		return true;
	case 0x1f:
		effect->flow = FLOW_PADDING;
		return true;
	case 0x0b: case 0xb9: case 0xff: /* ud2, ud1, ud0 */
		effect->flow = FLOW_STOP;
		return true;
	case 0xa0: case 0xa8: /* %fs, %gs */
		push(x, effect, CODE_REG_NONE);
		return true;
	case 0xa1: case 0xa9:
		pop(x, effect, CODE_REG_TEMP);
		return true;
	default:
		return false;
	}
}

static void x86__effect(const struct code_text *text, u64 addr, struct code_effect *effect)
{
	struct x86_insn x;

	if (!x86_insn__decode(&x, text, addr))
		return;

	effect->len = x.insn.length;
	if (x.map == X86_MAP_ONE_BYTE && decode_one_byte(text, &x, effect))
		return;
	if (x.map == X86_MAP_0F && !x.is_vex && decode_two_bytes(&x, effect))
		return;
	effect->clobbers = x86_insn__writes(&x);
}

static u64 x86__next_far_branch(const struct code_text *text, u64 *offset, bool *is_call)
{
	for (u64 at = *offset; at + 1 + REL32_LEN <= text->size; at++) {
		const u8 *bytes = text->bytes + at;
		/* One test for both kinds is one branch for the CPU to mispredict. */
		bool is_plain = (bytes[0] | 1) == 0xe9;
		bool is_conditional = (get_unaligned_le16(bytes) & 0xf0ff) == 0x800f;
		unsigned int len = 1 + is_conditional + REL32_LEN;

		if (!(is_plain | is_conditional) || at + len > text->size)
			continue;

		*offset = at;
		*is_call = bytes[0] == 0xe8;
		return text->addr + at + len + (s32)get_unaligned_le32(bytes + len - REL32_LEN);
	}
	*offset = text->size;
	return text->addr + text->size;
}

static u64 x86__stub_slot(const struct code_text *text, u64 addr)
{
	const u8 *bytes = code_text__at(text, addr, ENDBR_LEN);
	struct x86_insn x;

	if (bytes && !memcmp(bytes, "\xf3\x0f\x1e", ENDBR_LEN - 1))
		addr += ENDBR_LEN;

	if (!x86_insn__decode(&x, text, addr) || x.map != X86_MAP_ONE_BYTE || x.opcode != 0xff ||
	    x.extension != FF_JUMP)
		return 0;
	if (text->isa->word == 4 && x.base == I386_EBX && x.insn.displacement.nbytes == 4)
		return text->got + x.disp;
	return x.address;
}

const struct code_isa code_isa__x86_64 = {
	.word = 8,
	.align = 1,
	.sp = X86_64_RSP,
	.fp = X86_64_RBP,
	.ra = X86_64_RIP,
	.nr_kept = 7,
	.kept = { X86_64_RIP, X86_64_RBP, X86_64_RBX, X86_64_R12, X86_64_R13, X86_64_R14,
		  X86_64_R15 },
	.decode = x86__effect,
	.next_far_branch = x86__next_far_branch,
	.stub_slot = x86__stub_slot,
};

const struct code_isa code_isa__i386 = {
	.word = 4,
	.align = 1,
	.sp = I386_ESP,
	.fp = I386_EBP,
	.ra = I386_EIP,
	.stack_args = true,
	.nr_kept = 5,
	.kept = { I386_EIP, I386_EBP, I386_EBX, I386_ESI, I386_EDI },
	.decode = x86__effect,
	.next_far_branch = x86__next_far_branch,
	.stub_slot = x86__stub_slot,
};
