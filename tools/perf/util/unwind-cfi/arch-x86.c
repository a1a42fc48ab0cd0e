// SPDX-License-Identifier: GPL-2.0
/* What unwinding must know about x86-64 and i386. */
#include "unwind-cfi/arch-x86.h"

#include <elf.h>
#include <linux/kernel.h>

#include "dso-image.h"
#include "unwind-cfi/arch.h"
#include "unwind-cfi/state.h"
#include "../../../arch/x86/include/uapi/asm/perf_regs.h"

#define ENDBR64		"\xf3\x0f\x1e\xfa"
#define BND_PREFIX	"\xf2"
/* jmp *slot(%rip) */
#define JMP_RIP		"\xff\x25"
/* In bytes: the PLT's first entry pushes a word, and has its jump this far in. */
#define PLT0_JUMP_OFFSET	6
/* In bytes: from the system call of clone() to the code that only the new thread runs. */
#define CLONE_LEN	10
/* In place of the result during any system call, the kernel keeps "no such call". */
#define X86_AX_IN_SYSCALL	(-38)

/* In bytes: where x86-64's struct ucontext has uc_link, and the word of CS, GS, FS and SS. */
#define UC_LINK		8
#define UC_SEGMENTS	184
/* That word, for any 64-bit program. */
#define USER_SEGMENTS	0x002b000000000033ULL

static const u8 x86_64_regs[] = {
	PERF_REG_X86_AX, PERF_REG_X86_DX, PERF_REG_X86_CX, PERF_REG_X86_BX,
	PERF_REG_X86_SI, PERF_REG_X86_DI, PERF_REG_X86_BP, PERF_REG_X86_SP,
	PERF_REG_X86_R8, PERF_REG_X86_R9, PERF_REG_X86_R10, PERF_REG_X86_R11,
	PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
	PERF_REG_X86_IP,
};

/* struct sigcontext, 40 bytes into struct ucontext. */
static const u16 x86_64_sigframe[] = {
	144, 136, 152, 128, 112, 104, 120, 160, 40, 48, 56, 64, 72, 80, 88, 96, 168,
};

static const u8 i386_regs[] = {
	PERF_REG_X86_AX, PERF_REG_X86_CX, PERF_REG_X86_DX, PERF_REG_X86_BX,
	PERF_REG_X86_SP, PERF_REG_X86_BP, PERF_REG_X86_SI, PERF_REG_X86_DI,
	PERF_REG_X86_IP,
};

static bool x86_64__is_sigreturn(const struct dso_image *image, u64 addr)
{
	/* mov $__NR_rt_sigreturn, %rax; syscall */
	return dso_image__has_code(image, addr, "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05");
}

static bool i386__is_sigreturn(const struct dso_image *image, u64 addr)
{
	/* mov $__NR_rt_sigreturn, %eax; int $0x80 */
	if (dso_image__has_code(image, addr, "\xb8\xad\x00\x00\x00\xcd\x80"))
		return true;

	/* pop %eax; mov $__NR_sigreturn, %eax; int $0x80 */
	return dso_image__has_code(image, addr, "\x58\xb8\x77\x00\x00\x00\xcd\x80");
}

bool x86__is_at_sigframe(const struct unwind_dump *dump)
{
	u64 link, segments;

	return unwind_dump__read(dump, dump->start + UC_LINK, 8, &link) && !link &&
	       unwind_dump__read(dump, dump->start + UC_SEGMENTS, 8, &segments) &&
	       segments == USER_SEGMENTS;
}

static bool x86_64__is_plt_jump(const struct dso_image *image, u64 addr)
{
	static const char * const sections[] = { ".plt", ".iplt", ".plt.sec", ".plt.got" };
	u64 jump = addr, offset;

	if (dso_image__has_code(image, jump, ENDBR64))
		jump += sizeof(ENDBR64) - 1;
	if (!dso_image__has_code(image, jump, JMP_RIP) &&
	    !dso_image__has_code(image, jump, BND_PREFIX JMP_RIP))
		return false;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (dso_image__in_section(image, sections[i], addr, &offset))
			return offset != PLT0_JUMP_OFFSET;
	}
	return false;
}

static bool x86_64__is_cloning(const struct dso_image *image, u64 addr)
{
	for (u64 start = addr - CLONE_LEN + 1; start != addr + 1; start++) {
		/* glibc: syscall; test %rax, %rax; jl error; jz 1f; ret; 1: xor %ebp, %ebp */
		if (dso_image__has_code(image, start, "\x0f\x05\x48\x85\xc0\x7c") &&
		    dso_image__has_code(image, start + 7, "\x74\x01\xc3\x31\xed"))
			return true;
		/* musl: syscall; test %eax, %eax; jnz parent; xor %ebp, %ebp; pop %rdi */
		if (dso_image__has_code(image, start, "\x0f\x05\x85\xc0\x75") &&
		    dso_image__has_code(image, start + 6, "\x31\xed\x5f"))
			return true;
	}
	return false;
}

static bool x86__may_be_in_exec(const struct cfi_state *state)
{
	return cfi_state__has(state, X86_64_RAX) &&
	       (s32)state->regs[X86_64_RAX] == X86_AX_IN_SYSCALL;
}

const struct unwind_arch unwind_arch__x86_64 = {
	.e_machine = EM_X86_64,
	.word = 8,
	.sp = X86_64_RSP,
	.fp = X86_64_RBP,
	.ra = X86_64_RIP,
	.pc = X86_64_RIP,
	.nr_regs = ARRAY_SIZE(x86_64_regs),
	.callee_saved = X86_64_CALLEE_SAVED,
	.address_mask = ~0ULL,
	.perf_regs = x86_64_regs,
	.sigframe = x86_64_sigframe,
	.is_sigreturn = x86_64__is_sigreturn,
	.is_plt_jump = x86_64__is_plt_jump,
	.is_cloning = x86_64__is_cloning,
	.may_be_in_exec = x86__may_be_in_exec,
};

const struct unwind_arch unwind_arch__i386 = {
	.e_machine = EM_386,
	.word = 4,
	.sp = I386_ESP,
	.fp = I386_EBP,
	.ra = I386_EIP,
	.pc = I386_EIP,
	.nr_regs = ARRAY_SIZE(i386_regs),
	.callee_saved = I386_CALLEE_SAVED,
	.address_mask = GENMASK_ULL(31, 0),
	.perf_regs = i386_regs,
	.is_sigreturn = i386__is_sigreturn,
	.may_be_in_exec = x86__may_be_in_exec,
};
