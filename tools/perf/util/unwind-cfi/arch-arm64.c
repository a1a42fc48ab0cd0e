// SPDX-License-Identifier: GPL-2.0
/* What unwinding must know about arm64. */
#include "unwind-cfi/arch-arm64.h"

#include <elf.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "dso-image.h"
#include "unwind-cfi/state.h"

/* In bytes: where x0 is in the kernel's struct rt_sigframe. */
#define SIGFRAME_X0	312

#define ARM64_NR_EXECVE		221
#define ARM64_NR_EXECVEAT	281

#define ARM64_REGS(f) {									\
	f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11),	\
	f(12), f(13), f(14), f(15), f(16), f(17), f(18), f(19), f(20), f(21), f(22),	\
	f(23), f(24), f(25), f(26), f(27), f(28), f(29), f(30), f(31), f(32),		\
}
#define ARM64_REG(n)	(n)
#define ARM64_SLOT(n)	(SIGFRAME_X0 + 8 * (n))

static const u8 arm64_regs[] = ARM64_REGS(ARM64_REG);
static const u16 arm64_sigframe[] = ARM64_REGS(ARM64_SLOT);

static bool arm64__is_sigreturn(const struct dso_image *image, u64 addr)
{
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	return dso_image__has_code(image, addr, "\x68\x11\x80\xd2\x01\x00\x00\xd4");
}

static bool arm64__is_cloning(const struct dso_image *image, u64 addr)
{
	/* mov x8, #__NR_clone or #__NR_clone3; svc #0; then cmp x0, #0 or cbz x0, child */
	if (!dso_image__has_code(image, addr - 8, "\x88\x1b\x80\xd2\x01\x00\x00\xd4") &&
	    !dso_image__has_code(image, addr - 8, "\x68\x36\x80\xd2\x01\x00\x00\xd4"))
		return false;

	/* fork() is the same system call, but both return from its function's frame. */
	return dso_image__has_code(image, addr, "\x1f\x00\x00\xf1") ||
	       dso_image__has_code(image, addr, "\x40\x00\x00\xb4\xc0\x03\x5f\xd6");
}

static bool arm64__may_be_in_exec(const struct cfi_state *state)
{
	u64 nr = cfi_state__has(state, ARM64_X8) ? state->regs[ARM64_X8] : 0;

	return nr == ARM64_NR_EXECVE || nr == ARM64_NR_EXECVEAT;
}

/* What CONFIG_ARM64_VA_BITS can be, besides 52. */
static const u8 arm64_address_bits[] = { 48, 47, 42, 39, 36, 0 };

const struct unwind_arch unwind_arch__arm64 = {
	.e_machine = EM_AARCH64,
	.word = 8,
	.sp = ARM64_SP,
	.fp = ARM64_FP,
	.ra = ARM64_LR,
	.pc = ARM64_PC,
	.nr_regs = ARRAY_SIZE(arm64_regs),
	.link_register = true,
	.callee_saved = GENMASK_ULL(ARM64_FP, ARM64_X19),
	.address_mask = GENMASK_ULL(51, 0),
	.address_bits = arm64_address_bits,
	.perf_regs = arm64_regs,
	.sigframe = arm64_sigframe,
	.is_sigreturn = arm64__is_sigreturn,
	.is_cloning = arm64__is_cloning,
	.may_be_in_exec = arm64__may_be_in_exec,
};
