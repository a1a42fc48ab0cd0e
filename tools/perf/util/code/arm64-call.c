// SPDX-License-Identifier: GPL-2.0
/* What an arm64 instruction does to the flow of control. */
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "code/call-site.h"
#include "code/flow.h"
#include "dso-image.h"
#include "unwind-cfi/arch-arm64.h"

#define INSN_LEN	4
/* mov x8, #__NR_exit; svc #0 */
#define EXIT_SYSCALL	"\xa8\x0b\x80\xd2\x01\x00\x00\xd4"

/* An instruction whose @mask bits are @value has a signed offset in @bits bits from bit @shift. */
static const struct arm64_form {
	u32 mask, value;
	u8 op, shift, bits;
} forms[] = {
	{ 0xfc000000, 0x94000000, CODE_CALL, 0, 26 },	/* bl */
	{ 0xfc000000, 0x14000000, CODE_JUMP, 0, 26 },	/* b */
	{ 0xff000000, 0x54000000, CODE_COND, 5, 19 },	/* b.cond */
	{ 0x7e000000, 0x34000000, CODE_COND, 5, 19 },	/* cbz, cbnz */
	{ 0x7e000000, 0x36000000, CODE_COND, 5, 14 },	/* tbz, tbnz */
	/* These include the forms that authenticate the pointer. */
	{ 0xfefff000, 0xd63f0000, CODE_CALL, 0, 0 },	/* blr */
	{ 0xfefff000, 0xd61f0000, CODE_JUMP, 0, 0 },	/* br */
	{ 0xfffff000, 0xd65f0000, CODE_RET, 0, 0 },	/* ret */
	{ 0xffe0001f, 0xd4200000, CODE_TRAP, 0, 0 },	/* brk */
	{ 0xffff0000, 0x00000000, CODE_TRAP, 0, 0 },	/* udf */
	{ 0xffffffff, 0xd503201f, CODE_PADDING, 0, 0 },	/* nop */
};

static enum code_sp sp_use(u32 insn)
{
	unsigned int to = insn & 31, from = insn >> 5 & 31;

	/* sub sp, sp, #size; stp xN, xM, [sp, #-size]! */
	if ((insn & 0xff8003ff) == 0xd10003ff || (insn & 0xffe003e0) == 0xa9a003e0)
		return CODE_SP_LOWERED;

	/* A move to or from SP is an "add" of a constant. */
	if ((insn & 0xff800000) != 0x91000000 || to == from)
		return CODE_SP_OTHER;
	if (from == ARM64_SP)
		return CODE_SP_COPIED;
	return to == ARM64_SP && from != ARM64_FP ? CODE_SP_LOADED : CODE_SP_OTHER;
}

struct code_insn arm64__decode(const struct dso_image *image, u64 bias, u64 ip)
{
	const u8 *bytes = ip % INSN_LEN ? NULL : dso_image__at(image, ip - bias, INSN_LEN);
	struct code_insn found = { .op = CODE_PLAIN, .len = INSN_LEN };
	u32 insn;

	if (!bytes)
		return (struct code_insn){ .op = CODE_UNREADABLE };

	insn = get_unaligned_le32(bytes);
	for (const struct arm64_form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if ((insn & form->mask) != form->value)
			continue;

		found.op = form->op;
		if (form->bits) {
			s64 offset = sign_extend64(insn >> form->shift, form->bits - 1);

			found.target = ip + offset * INSN_LEN;
		}
		return found;
	}
	found.sp = sp_use(insn);
	found.ends_thread = dso_image__has_code(image, ip - bias, EXIT_SYSCALL);
	return found;
}

enum call_kind arm64__call_before(const struct dso_image *image, u64 addr, u64 *target)
{
	struct code_insn insn = arm64__decode(image, /*bias=*/0, addr - INSN_LEN);

	if (insn.op != CODE_CALL)
		return CALL_NONE;

	*target = insn.target;
	return insn.target ? CALL_DIRECT : CALL_INDIRECT;
}
