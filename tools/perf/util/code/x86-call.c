// SPDX-License-Identifier: GPL-2.0
/* Recognise an x86 call from its end. */
#include "code/call-site.h"

#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "dso-image.h"

/* call rel32 */
#define OP_CALL_REL32	0xe8
#define CALL_REL32_LEN	5

/* call *r/m: this opcode, with GROUP5_CALL in the "reg" field of its ModRM byte */
#define OP_GROUP5	0xff
#define GROUP5_CALL	2
#define CALL_RM_LEN_MIN	2
#define CALL_RM_LEN_MAX	7

#define MODRM_MOD(byte)	((byte) >> 6)
#define MODRM_REG(byte)	((byte) >> 3 & 7)
#define MODRM_RM(byte)	((byte) & 7)

enum { MOD_NO_DISP, MOD_DISP8, MOD_DISP32, MOD_REGISTER };
#define RM_HAS_SIB	4
/* With MOD_NO_DISP, this stands for a 32-bit displacement and no base register. */
#define BASE_NONE	5

/* The length of "call *r/m" from its opcode on, given the two bytes after that. */
static unsigned int x86_indirect_len(u8 modrm, u8 sib)
{
	unsigned int mod = MODRM_MOD(modrm), base = MODRM_RM(modrm), len = CALL_RM_LEN_MIN;

	if (mod == MOD_REGISTER)
		return len;

	if (base == RM_HAS_SIB) {
		base = MODRM_RM(sib);
		len++;
	}
	if (mod == MOD_DISP32 || (mod == MOD_NO_DISP && base == BASE_NONE))
		return len + sizeof(u32);
	return mod == MOD_DISP8 ? len + sizeof(u8) : len;
}

enum call_kind x86__call_before(const struct dso_image *image, u64 addr, u64 *target)
{
	const u8 *insn = dso_image__at(image, addr - CALL_REL32_LEN, CALL_REL32_LEN);

	if (insn && insn[0] == OP_CALL_REL32) {
		*target = addr + (s32)get_unaligned_le32(insn + 1);
		if (dso_image__at(image, *target, 1))
			return CALL_DIRECT;
	}

	for (unsigned int len = CALL_RM_LEN_MIN; len <= CALL_RM_LEN_MAX; len++) {
		insn = dso_image__at(image, addr - len, len);
		if (insn && insn[0] == OP_GROUP5 && MODRM_REG(insn[1]) == GROUP5_CALL &&
		    x86_indirect_len(insn[1], len > CALL_RM_LEN_MIN ? insn[2] : 0) == len)
			return CALL_INDIRECT;
	}

	/* A call out of the file, as generated code makes. */
	insn = dso_image__at(image, addr - CALL_REL32_LEN, CALL_REL32_LEN);
	return insn && insn[0] == OP_CALL_REL32 ? CALL_DIRECT : CALL_NONE;
}
