// SPDX-License-Identifier: GPL-2.0
/* Tables are chosen by the recording, never by the host. */
#include "unwind-cfi/arch.h"

#include <elf.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "dso-image.h"
#include "env.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "sample.h"
#include "thread.h"
#include "../../../arch/x86/include/uapi/asm/perf_regs.h"

#define SIGRETURN(code)	.sigreturn = code, .sigreturn_len = sizeof(code) - 1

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

/* perf, DWARF and struct sigcontext all number x0 to x30, sp and pc alike. */
#define ARM64_REGS(f) {									\
	f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11),	\
	f(12), f(13), f(14), f(15), f(16), f(17), f(18), f(19), f(20), f(21), f(22),	\
	f(23), f(24), f(25), f(26), f(27), f(28), f(29), f(30), f(31), f(32),		\
}
#define ARM64_REG(n)	(n)
#define ARM64_SLOT(n)	(312 + 8 * (n))

static const u8 arm64_regs[] = ARM64_REGS(ARM64_REG);
static const u16 arm64_sigframe[] = ARM64_REGS(ARM64_SLOT);

static const struct unwind_arch arches[] = {
	{
		.e_machine = EM_X86_64,
		.word = 8, .sp = 7, .fp = 6, .ra = 16, .pc = 16,
		.nr_regs = ARRAY_SIZE(x86_64_regs),
		.callee_saved = BIT_ULL(3) | BIT_ULL(6) | GENMASK_ULL(15, 12),
		.address_mask = ~0ULL,
		.perf_regs = x86_64_regs,
		.sigframe = x86_64_sigframe,
		/* mov $__NR_rt_sigreturn, %rax; syscall */
		SIGRETURN("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"),
	}, {
		.e_machine = EM_386,
		.word = 4, .sp = 4, .fp = 5, .ra = 8, .pc = 8,
		.nr_regs = ARRAY_SIZE(i386_regs),
		.callee_saved = BIT_ULL(3) | GENMASK_ULL(7, 5),
		.address_mask = GENMASK_ULL(31, 0),
		.perf_regs = i386_regs,
		/* mov $__NR_rt_sigreturn, %eax; int $0x80 */
		SIGRETURN("\xb8\xad\x00\x00\x00\xcd\x80"),
	}, {
		.e_machine = EM_AARCH64,
		.word = 8, .sp = 31, .fp = 29, .ra = 30, .pc = 32,
		.nr_regs = ARRAY_SIZE(arm64_regs),
		.link_register = true,
		.callee_saved = GENMASK_ULL(29, 19),
		.address_mask = GENMASK_ULL(47, 0),
		.perf_regs = arm64_regs,
		.sigframe = arm64_sigframe,
		/* mov x8, #__NR_rt_sigreturn; svc #0 */
		SIGRETURN("\x68\x11\x80\xd2\x01\x00\x00\xd4"),
	},
};

const struct unwind_arch *unwind_arch__find(u16 e_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++) {
		if (arches[i].e_machine == e_machine)
			return &arches[i];
	}
	return NULL;
}

u16 unwind__e_machine(struct thread *thread, const struct perf_sample *sample)
{
	struct machine *machine = maps__machine(thread__maps(thread));
	bool is_32 = sample->user_regs && sample->user_regs->abi == PERF_SAMPLE_REGS_ABI_32;
	bool is_64 = sample->user_regs && sample->user_regs->abi == PERF_SAMPLE_REGS_ABI_64;
	u16 e_machine;

	/* A thread's is guessed from this host's files, and outlives an exec. */
	if (machine->env && machine->env->arch)
		e_machine = perf_env__e_machine(machine->env, /*e_flags=*/NULL);
	else
		e_machine = thread__e_machine(thread, machine, /*e_flags=*/NULL);

	switch (e_machine) {
	case EM_X86_64:
		return is_32 ? EM_386 : e_machine;
	case EM_386:
		return is_64 ? EM_X86_64 : e_machine;
	case EM_AARCH64:
		return is_32 ? EM_ARM : e_machine;
	case EM_ARM:
		return is_64 ? EM_AARCH64 : e_machine;
	default:
		return thread__e_machine(thread, machine, /*e_flags=*/NULL);
	}
}

bool dso_image__is_sigreturn(const struct dso_image *image, u64 addr)
{
	/* pop %eax; mov $__NR_sigreturn, %eax; int $0x80 */
	static const u8 i386_old[] = { 0x58, 0xb8, 0x77, 0x00, 0x00, 0x00, 0xcd, 0x80 };
	const struct unwind_arch *arch = unwind_arch__find(image->e_machine);
	const u8 *code = arch ? dso_image__at(image, addr, arch->sigreturn_len) : NULL;

	if (code && !memcmp(code, arch->sigreturn, arch->sigreturn_len))
		return true;

	code = image->e_machine == EM_386 ? dso_image__at(image, addr, sizeof(i386_old)) : NULL;
	return code && !memcmp(code, i386_old, sizeof(i386_old));
}

bool maps__is_sigreturn(struct maps *maps, u64 ip)
{
	struct map *map = maps__find(maps, ip);
	const struct dso_image *image;
	u64 bias = 0;

	image = map ? map__image(map, ip, &bias) : NULL;
	map__put(map);
	return image && dso_image__is_sigreturn(image, ip - bias);
}

bool thread__is_sigreturn(struct thread *thread, u64 ip)
{
	return maps__is_sigreturn(thread__maps(thread), ip);
}
