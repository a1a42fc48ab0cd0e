// SPDX-License-Identifier: GPL-2.0
/* What an x86 instruction does to the flow of control. */
#include "code/flow.h"
#include "dso-image.h"
#include "intel-pt-decoder/intel-pt-insn-decoder.h"
#include "map.h"
#include "maps.h"
#include "unwind-cfi/arch.h"

#define PREFIX_OPERAND_SIZE	0x66
#define PREFIX_CS		0x2e
#define OP_NOP			0x90
#define OP_INT3			0xcc
#define OP_HLT			0xf4
/* The first byte of a two-byte opcode, and two second ones. */
#define OP_ESCAPE		0x0f
#define OP2_UD2			0x0b
#define OP2_NOP			0x1f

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

struct code_insn code__decode(const struct code *code, u64 ip)
{
	struct map *map = maps__find(code->maps, ip);
	struct code_insn found = { .op = CODE_UNREADABLE };
	size_t len = INTEL_PT_INSN_BUF_SZ;
	const struct dso_image *image;
	struct intel_pt_insn insn;
	const u8 *bytes = NULL;
	u64 bias;

	image = map ? map__image(map, ip, &bias) : NULL;
	map__put(map);

	/* The segment may end sooner than the longest instruction would. */
	for (; image && len; len--) {
		bytes = dso_image__at(image, ip - bias, len);
		if (bytes)
			break;
	}
	if (!bytes || intel_pt_get_insn(bytes, len, code->arch->word == 8, &insn))
		return found;

	found.op = op_of(&insn);
	found.len = insn.length;
	if (insn.branch == INTEL_PT_BR_CONDITIONAL || insn.branch == INTEL_PT_BR_UNCONDITIONAL)
		found.target = (ip + insn.length + insn.rel) & code->arch->address_mask;
	return found;
}
