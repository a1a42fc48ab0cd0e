// SPDX-License-Identifier: GPL-2.0
/* Recognise an arm64 call from its end. */
#include "code/call-site.h"

#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "dso-image.h"

enum call_kind arm64__call_before(const struct dso_image *image, u64 addr, u64 *target)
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
