// SPDX-License-Identifier: GPL-2.0
/* Tables are chosen by the recording, never by the host. */
#include "unwind-cfi/arch.h"

#include <elf.h>

#include "dso-image.h"
#include "env.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "sample.h"
#include "thread.h"

const struct unwind_arch *unwind_arch__find(u16 e_machine)
{
	switch (e_machine) {
	case EM_X86_64:
		return &unwind_arch__x86_64;
	case EM_386:
		return &unwind_arch__i386;
	case EM_AARCH64:
		return &unwind_arch__arm64;
	default:
		return NULL;
	}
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
	const struct unwind_arch *arch = unwind_arch__find(image->e_machine);

	return arch && arch->is_sigreturn(image, addr);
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
