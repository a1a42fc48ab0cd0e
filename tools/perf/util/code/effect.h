/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_EFFECT_H
#define __PERF_CODE_EFFECT_H

#include <stdbool.h>
#include <linux/types.h>

struct code_text;

/* Registers have their DWARF numbers. This one holds a value within an instruction. */
#define CODE_REG_TEMP	32
#define CODE_NR_REGS	33
/* As a source, the number 0. As what is stored, a value of no interest. */
#define CODE_REG_NONE	0xff

/* The most registers that a function must keep for its caller, with the return address. */
#define CODE_KEPT_MAX	12
/* In bytes: all three ABIs align the stack so for a call. */
#define CODE_CALL_ALIGN	16

/**
 * struct code_move - One step of an instruction, on whole words.
 * @kind: What it does.
 * @reg: A register.
 * @src: Another.
 * @other: A third.
 * @imm: A constant.
 */
struct code_move {
	enum code_move_kind {
		MOVE_SET,	/* reg = src + imm */
		MOVE_ADD,	/* reg = src + other */
		MOVE_SUB,	/* reg = src - other */
		MOVE_LOAD,	/* reg = *(src + imm) */
		MOVE_STORE,	/* *(src + imm) = reg */
		MOVE_COMPARE,	/* flags = reg - src */
	} kind:8;
	u8 reg, src, other;
	s32 imm;
};

enum code_flow {
	FLOW_NEXT,
	/* An instruction that does nothing, and so may be there for alignment. */
	FLOW_PADDING,
	/* A trap, or no instruction. */
	FLOW_STOP,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH,
	FLOW_BRANCH_EQUAL,
	FLOW_BRANCH_UNEQUAL,
	FLOW_RETURN,
	/* A jump through the global offset table, which is to another function. */
	FLOW_TAIL_CALL,
	/* A jump through a pointer: a tail call, or a switch. */
	FLOW_INDIRECT,
};

/**
 * struct code_effect - What an instruction does, as far as unwinding cares.
 * @target: Where a direct call, jump or branch leads; otherwise 0.
 * @slot: The address of the pointer that a call or jump goes through, if it is fixed.
 * @clobbers: The mask of registers that get other values than @moves tell.
 * @flow: Where it goes on.
 * @pops: The bytes of arguments that a return takes off the stack.
 * @len: Its length, which is never 0.
 * @nr_moves: The length of @moves.
 * @moves: What it does with registers and memory, in order.
 */
struct code_effect {
	u64 target, slot, clobbers;
	enum code_flow flow;
	u16 pops;
	u8 len, nr_moves;
	struct code_move moves[3];
};

static inline void code_effect__add(struct code_effect *effect, enum code_move_kind kind,
				    u8 reg, u8 src, s32 imm)
{
	effect->moves[effect->nr_moves++] =
		(struct code_move){ .kind = kind, .reg = reg, .src = src, .imm = imm };
}

static inline void code_effect__add_sum(struct code_effect *effect, bool subtract,
					u8 reg, u8 src, u8 other)
{
	effect->moves[effect->nr_moves++] = (struct code_move){
		.kind = subtract ? MOVE_SUB : MOVE_ADD, .reg = reg, .src = src, .other = other,
	};
}

static inline bool code_effect__is_branch(const struct code_effect *effect)
{
	return effect->flow >= FLOW_BRANCH && effect->flow <= FLOW_BRANCH_UNEQUAL;
}

/* Does the next instruction run after this one, whatever happens? */
static inline bool code_effect__is_plain(const struct code_effect *effect)
{
	return effect->flow == FLOW_NEXT || effect->flow == FLOW_PADDING;
}

/**
 * struct code_isa - An instruction set, and its calling convention.
 * @word: The size of a pointer.
 * @align: Instructions start at multiples of this.
 * @sp: The stack pointer.
 * @fp: The frame pointer.
 * @ra: The link register; without one, the program counter.
 * @link_register: Calls leave the return address in @ra, and push nothing.
 * @stack_args: Arguments are pushed, and a callee may pop some.
 * @nr_kept: The length of @kept.
 * @kept: @ra, and then the registers that calls preserve.
 * @decode: Fills in @effect, which is all zeroes, for the instruction at @addr.
 *	At least @align bytes are there.
 * @next_far_branch: Moves *@offset on to the first bytes from there that look like a
 *	direct call, or like a jump that may go far, and returns its target. With none, it
 *	returns the end of the text. This is run over whole files.
 * @stub_slot: If an entry of the PLT starts at @addr, returns the address of the
 *	pointer that it jumps through; else 0.
 */
struct code_isa {
	u8 word, align, sp, fp, ra;
	bool link_register, stack_args;
	u8 nr_kept, kept[CODE_KEPT_MAX];
	void (*decode)(const struct code_text *text, u64 addr, struct code_effect *effect);
	u64 (*next_far_branch)(const struct code_text *text, u64 *offset, bool *is_call);
	u64 (*stub_slot)(const struct code_text *text, u64 addr);
};

extern const struct code_isa code_isa__x86_64, code_isa__i386, code_isa__arm64;

/* What a call pushes, in bytes. */
static inline int code_isa__pushed(const struct code_isa *isa)
{
	return isa->link_register ? 0 : isa->word;
}

#endif /* __PERF_CODE_EFFECT_H */
