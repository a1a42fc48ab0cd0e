/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_X86_INSN_H
#define __PERF_CODE_X86_INSN_H

#include "code/effect.h"
#include "../../../arch/x86/include/asm/insn.h"

#define X86_PREFIX_FS	0x64
#define X86_PREFIX_GS	0x65

/* The opcode maps, as VEX numbers them. */
enum x86_map {
	X86_MAP_ONE_BYTE,
	X86_MAP_0F,
	X86_MAP_0F38,
	X86_MAP_0F3A,
};

/**
 * struct x86_insn - An instruction with its operands worked out.
 * @insn: Its fields.
 * @isa: x86-64 or i386.
 * @next: The address after it.
 * @address: The address of its operand in memory, if that is fixed; else 0.
 * @disp: What is added to @base.
 * @is_vex: It has a VEX, EVEX or XOP prefix.
 * @map: An enum x86_map, or a later one.
 * @opcode: Its opcode within @map.
 * @extension: The "reg" field of its ModRM byte, as a number.
 * @reg: That field as a general register.
 * @rm: Likewise the "r/m" field, if it stands for a register.
 * @base: The register that its operand in memory counts from, if it has no index.
 * @opcode_reg: The register in the low bits of @opcode.
 *
 * Registers have their DWARF numbers, or are CODE_REG_NONE.
 */
struct x86_insn {
	struct insn insn;
	const struct code_isa *isa;
	u64 next, address;
	s32 disp;
	bool is_vex;
	u8 map, opcode, extension, reg, rm, base, opcode_reg;
};

/* Returns false if there is no instruction at @addr. */
bool x86_insn__decode(struct x86_insn *x, const struct code_text *text, u64 addr);

/* The mask of general registers that it writes, apart from a push's or pop's. */
u64 x86_insn__writes(struct x86_insn *x);

#endif /* __PERF_CODE_X86_INSN_H */
