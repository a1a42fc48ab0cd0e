// SPDX-License-Identifier: GPL-2.0
/* Search x86 code for "call rel32", "jmp rel32" and "jmp rel8". */
#include <stdint.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "code/targets.h"

/* The two opcodes differ only in their lowest bit. */
#define OP_CALL		0xe8
#define OP_MASK		0xfe
#define BRANCH_LEN	5

#define OP_SHORT_JUMP	0xeb
#define SHORT_JUMP_LEN	2

#define EACH_BYTE(val)	(0x0101010101010101ULL * (val))

/* The number of bytes of the little-endian @word before the first opcode; 8 if it has none. */
static unsigned int bytes_before_opcode(u64 word)
{
	u64 zero_at_opcodes = (word & EACH_BYTE(OP_MASK)) ^ EACH_BYTE(OP_CALL);
	u64 top_bits = (zero_at_opcodes - EACH_BYTE(1)) & ~zero_at_opcodes & EACH_BYTE(0x80);

	return top_bits ? __builtin_ctzll(top_bits) / 8 : 8;
}

bool x86__scan_branches(struct branch_scan *scan, u32 from)
{
	const u8 *code = scan->code;
	u32 at = from;

	while (at + sizeof(u64) <= scan->size) {
		unsigned int skip = bytes_before_opcode(get_unaligned_le64(code + at));

		at += skip;
		if (skip < sizeof(u64))
			break;
	}
	while (at < scan->size && (code[at] & OP_MASK) != OP_CALL)
		at++;
	if (at + BRANCH_LEN > scan->size)
		return false;

	scan->start = at;
	scan->next = at + BRANCH_LEN;
	scan->target = (s64)scan->next + (s32)get_unaligned_le32(code + at + 1);
	scan->is_call = code[at] == OP_CALL;
	return true;
}

bool x86__scan_short_jumps(struct branch_scan *scan, u32 from, u32 target)
{
	s64 first = max_t(s64, (s64)from + SHORT_JUMP_LEN, (s64)target - INT8_MAX);
	s64 last = min_t(s64, scan->size, (s64)target - INT8_MIN);

	for (s64 next = first; next <= last; next++) {
		const u8 *insn = scan->code + next - SHORT_JUMP_LEN;

		if (insn[0] != OP_SHORT_JUMP || next + (s8)insn[1] != target)
			continue;

		scan->start = next - SHORT_JUMP_LEN;
		scan->next = next;
		scan->target = target;
		scan->is_call = false;
		return true;
	}
	return false;
}
