// SPDX-License-Identifier: GPL-2.0
/* What an x86 instruction does to the flow of control. */
#include <elf.h>

#include "code/flow.h"
#include "dso-image.h"
#include "intel-pt-decoder/intel-pt-insn-decoder.h"
#include "unwind-cfi/arch-x86.h"

#define PREFIX_OPERAND_SIZE	0x66
#define PREFIX_CS		0x2e
#define OP_NOP			0x90
#define OP_INT3			0xcc
#define OP_INT			0xcd
#define OP_HLT			0xf4
/* The first byte of a two-byte opcode, and two second ones. */
#define OP_ESCAPE		0x0f
#define OP2_UD2			0x0b
#define OP2_NOP			0x1f
/* mov reg, r/m; mov r/m, reg; lea */
#define OP_MOV_FROM_REG		0x89
#define OP_MOV_TO_REG		0x8b
#define OP_LEA			0x8d
#define OP_PUSH_REG		0x50
#define OP_PUSH_IMM32		0x68
#define OP_PUSH_IMM8		0x6a
/* Arithmetic with a constant, and the byte that makes it a subtraction from SP. */
#define OP_ALU_IMM32		0x81
#define OP_ALU_IMM8		0x83
#define MODRM_SUB_SP		0xec
#define REX			0x40
#define REX_W			0x08
#define REX_R			0x04
#define REX_B			0x01

static enum code_op plain_op(const u8 *bytes, unsigned int len)
{
	bool escaped;

	/* Assemblers lengthen a nop with these. */
	for (; len > 1 && (*bytes == PREFIX_OPERAND_SIZE || *bytes == PREFIX_CS); len--)
		bytes++;

	escaped = len > 1 && bytes[0] == OP_ESCAPE;
	if (bytes[0] == OP_NOP || (escaped && bytes[1] == OP2_NOP))
		return CODE_PADDING;
	if (bytes[0] == OP_INT3 || bytes[0] == OP_HLT || (escaped && bytes[1] == OP2_UD2))
		return CODE_TRAP;
	return CODE_PLAIN;
}

static enum code_op op_of(const struct intel_pt_insn *insn)
{
	if (insn->op == INTEL_PT_OP_CALL)
		return CODE_CALL;
	if (insn->op == INTEL_PT_OP_RET)
		return CODE_RET;
	if (insn->op == INTEL_PT_OP_JMP)
		return CODE_JUMP;
	if (insn->branch == INTEL_PT_BR_CONDITIONAL)
		return CODE_COND;
	return plain_op(insn->buf, insn->length);
}

static enum code_sp sp_use(const u8 *bytes, unsigned int len, bool is_64)
{
	unsigned int rex = 0, reg, rm;
	bool direct;

	if (is_64 && len > 1 && (*bytes & ~0xf) == REX) {
		rex = *bytes++;
		len--;
	}
	if ((*bytes & ~7) == OP_PUSH_REG || *bytes == OP_PUSH_IMM8 || *bytes == OP_PUSH_IMM32)
		return CODE_SP_LOWERED;
	if (len < 2 || (is_64 && !(rex & REX_W)))
		return CODE_SP_OTHER;
	if ((*bytes == OP_ALU_IMM8 || *bytes == OP_ALU_IMM32) && bytes[1] == MODRM_SUB_SP)
		return rex & REX_B ? CODE_SP_OTHER : CODE_SP_LOWERED;
	if (*bytes != OP_MOV_FROM_REG && *bytes != OP_MOV_TO_REG && *bytes != OP_LEA)
		return CODE_SP_OTHER;

	/* Instructions number the first eight registers as i386's DWARF does. */
	reg = (bytes[1] >> 3 & 7) | (rex & REX_R ? 8 : 0);
	rm = (bytes[1] & 7) | (rex & REX_B ? 8 : 0);
	direct = bytes[1] >> 6 == 3;

	if (*bytes == OP_MOV_FROM_REG) {
		if (direct && reg == I386_ESP)
			return CODE_SP_COPIED;
		return direct && rm == I386_ESP && reg != I386_EBP ? CODE_SP_LOADED : CODE_SP_OTHER;
	}
	return reg == I386_ESP && rm != I386_ESP && rm != I386_EBP ? CODE_SP_LOADED : CODE_SP_OTHER;
}

/* Does the instruction that ends at @next set the number for a call of exit right there? */
static bool sets_up_exit(const struct dso_image *image, u64 next)
{
	if (image->e_machine == EM_386)
		return dso_image__has_code(image, next - 4, "\x01\x00\x00\x00\xcd\x80") ||
		       dso_image__has_code(image, next - 2, "\xb0\x01\xcd\x80");

	return dso_image__has_code(image, next - 4, "\x3c\x00\x00\x00\x0f\x05") ||
	       dso_image__has_code(image, next - 2, "\xb0\x3c\x0f\x05");
}

struct code_insn x86__decode(const struct dso_image *image, u64 bias, u64 ip)
{
	struct code_insn found = { .op = CODE_UNREADABLE };
	bool is_64 = image->e_machine == EM_X86_64;
	size_t len = INTEL_PT_INSN_BUF_SZ;
	struct intel_pt_insn insn;
	const u8 *bytes = NULL;

	/* The segment may end sooner than the longest instruction would. */
	for (; len; len--) {
		bytes = dso_image__at(image, ip - bias, len);
		if (bytes)
			break;
	}
	if (!bytes || intel_pt_get_insn(bytes, len, is_64, &insn))
		return found;

	found.op = op_of(&insn);
	found.len = insn.length;
	found.sp = sp_use(bytes, insn.length, is_64);
	found.ends_thread = *bytes == OP_HLT ||
			    (found.len < len && bytes[found.len] == (is_64 ? OP_ESCAPE : OP_INT) &&
			     sets_up_exit(image, ip - bias + found.len));
	if (insn.branch == INTEL_PT_BR_CONDITIONAL || insn.branch == INTEL_PT_BR_UNCONDITIONAL)
		found.target = (ip + insn.length + insn.rel) & (is_64 ? ~0ULL : ~0U);
	return found;
}
