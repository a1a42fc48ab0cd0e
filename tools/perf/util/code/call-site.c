// SPDX-License-Identifier: GPL-2.0
/* Recognise the call instruction before a return address. */
#include "code/call-site.h"

#include <elf.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "dso-image.h"
#include "map.h"
#include "maps.h"

/* The length of "call *r/m" from its opcode on, given the two bytes after that. */
static unsigned int x86_indirect_len(u8 modrm, u8 sib)
{
	unsigned int mod = modrm >> 6, rm = modrm & 7;
	bool has_sib = mod != 3 && rm == 4;

	if (mod == 2 || (mod == 0 && (has_sib ? sib & 7 : rm) == 5))
		return 2 + has_sib + 4;
	return 2 + has_sib + (mod == 1);
}

static enum call_kind x86_call_before(const struct dso_image *image, u64 addr, u64 *target)
{
	const u8 *insn = dso_image__at(image, addr - 5, 5);

	if (insn && insn[0] == 0xe8) {
		*target = addr + (s32)get_unaligned_le32(insn + 1);
		if (dso_image__at(image, *target, 1))
			return CALL_DIRECT;
	}

	for (unsigned int len = 2; len <= 7; len++) {
		insn = dso_image__at(image, addr - len, len);
		if (insn && insn[0] == 0xff && (insn[1] >> 3 & 7) == 2 &&
		    x86_indirect_len(insn[1], len > 2 ? insn[2] : 0) == len)
			return CALL_INDIRECT;
	}

	/* A call out of the file, as generated code makes. */
	insn = dso_image__at(image, addr - 5, 5);
	return insn && insn[0] == 0xe8 ? CALL_DIRECT : CALL_NONE;
}

static enum call_kind arm64_call_before(const struct dso_image *image, u64 addr, u64 *target)
{
	const u8 *bytes = addr % 4 ? NULL : dso_image__at(image, addr - 4, 4);
	u32 insn = bytes ? get_unaligned_le32(bytes) : 0;

	/* bl, whose low 26 bits are a signed count of instructions */
	if ((insn & 0xfc000000) == 0x94000000) {
		*target = addr - 4 + ((s32)(insn << 6) >> 4);
		return CALL_DIRECT;
	}
	/* blr, and its forms that authenticate the pointer */
	return (insn & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE;
}

enum call_kind dso_image__call_before(const struct dso_image *image, u64 addr, u64 *target)
{
	u64 unused;

	if (!dso_image__at(image, addr - 1, 1))
		return CALL_UNKNOWN;

	switch (image->e_machine) {
	case EM_X86_64:
	case EM_386:
		return x86_call_before(image, addr, target ?: &unused);
	case EM_AARCH64:
		return arm64_call_before(image, addr, target ?: &unused);
	default:
		return CALL_UNKNOWN;
	}
}

enum call_kind maps__call_before(struct maps *maps, u64 ip, u64 *target)
{
	struct map *map = maps__find(maps, ip - 1);
	const struct dso_image *image;
	enum call_kind kind;
	u64 bias = 0;

	image = map ? map__image(map, ip - 1, &bias) : NULL;
	map__put(map);

	kind = image ? dso_image__call_before(image, ip - bias, target) : CALL_UNKNOWN;
	if (kind == CALL_DIRECT && target)
		*target += bias;
	return kind;
}
