// SPDX-License-Identifier: GPL-2.0
/* Recognise x86 calls and jumps without decoding the code before them. */
#include "code/call-site.h"

#include <string.h>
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

/* jmp rel32, which is as long as the call */
#define OP_JMP_REL32	0xe9
/* In bytes: more of a function than this is not searched. */
#define SEARCH_MAX	(16 * 1024)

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
	unsigned int room = CALL_RM_LEN_MAX;
	const u8 *end;

	/* The segment may start sooner than the longest call would. */
	while (room && !dso_image__at(image, addr - room, room))
		room--;
	if (!room)
		return CALL_NONE;
	end = dso_image__at(image, addr - room, room) + room;

	/* Where the bytes can be read either way, this one rules out no callee. */
	for (unsigned int len = CALL_RM_LEN_MIN; len <= room; len++) {
		const u8 *insn = end - len;

		if (insn[0] == OP_GROUP5 && MODRM_REG(insn[1]) == GROUP5_CALL &&
		    x86_indirect_len(insn[1], len > CALL_RM_LEN_MIN ? insn[2] : 0) == len)
			return CALL_INDIRECT;
	}

	if (room < CALL_REL32_LEN || end[-CALL_REL32_LEN] != OP_CALL_REL32)
		return CALL_NONE;

	*target = addr + (s32)get_unaligned_le32(end - sizeof(u32));
	return CALL_DIRECT;
}

static bool is_plt_entry(const struct dso_image *image, u64 addr)
{
	/* endbr64, and the prefix bnd */
	if (dso_image__has_code(image, addr, "\xf3\x0f\x1e\xfa"))
		addr += 4;
	if (dso_image__has_code(image, addr, "\xf2"))
		addr++;
	/* jmp *slot(%rip) */
	return dso_image__has_code(image, addr, "\xff\x25");
}

/* The target of the next "jmp rel32" in the @len bytes at @start, from *@offset on; or 0. */
static u64 next_jump(const u8 *code, u64 start, size_t len, size_t *offset)
{
	const u8 *at = memchr(code + *offset, OP_JMP_REL32, len - *offset);

	if (!at || code + len - at < CALL_REL32_LEN)
		return 0;

	*offset = at - code + 1;
	return start + (at - code) + CALL_REL32_LEN + (s32)get_unaligned_le32(at + 1);
}

bool x86__seems_to_jump(const struct dso_image *image, u64 start, u64 end, u64 target)
{
	size_t len = min_t(u64, end - start, SEARCH_MAX), offset;
	const u8 *code = end > start ? dso_image__at(image, start, len) : NULL;
	u64 to;

	if (is_plt_entry(image, start))
		return true;
	if (!code)
		return false;

	for (offset = 0; (to = next_jump(code, start, len, &offset));) {
		if (to == target)
			return true;
	}

	/* jmp *%rax and jmp *offset(%rax), with which C++ and Rust call virtual functions */
	if (memmem(code, len, "\xff\xe0", 2) || memmem(code, len, "\xff\x60", 2))
		return true;

	/* This comes last, since each look at another part of the file may be a page fault. */
	for (offset = 0; (to = next_jump(code, start, len, &offset));) {
		if (to - start >= len && is_plt_entry(image, to))
			return true;
	}
	return false;
}
