// SPDX-License-Identifier: GPL-2.0
/* Search arm64 code for "bl" and "b". */
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "code/targets.h"

#define INSN_LEN	4
/* The two differ only in their top bit. The rest is a signed count of instructions. */
#define OP_B		0x14000000
#define OP_MASK		0x7c000000
#define OP_LINK		0x80000000
#define OFFSET_BITS	26

bool arm64__scan_branches(struct branch_scan *scan, u32 from)
{
	for (u32 at = roundup(from, INSN_LEN); at + INSN_LEN <= scan->size; at += INSN_LEN) {
		u32 insn = get_unaligned_le32(scan->code + at);
		s32 count = sign_extend64(insn, OFFSET_BITS - 1);

		if ((insn & OP_MASK) != OP_B)
			continue;

		scan->start = at;
		scan->next = at + INSN_LEN;
		scan->target = at + (s64)count * INSN_LEN;
		scan->is_call = insn & OP_LINK;
		return true;
	}
	return false;
}
