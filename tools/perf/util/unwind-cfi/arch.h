/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_ARCH_H
#define __PERF_UNWIND_CFI_ARCH_H

#include <stdbool.h>
#include <linux/types.h>

struct cfi_state;
struct dso_image;
struct maps;
struct perf_sample;
struct thread;

/* Unwinding follows the DWARF registers below this number. */
#define UNWIND_NR_REGS	33

/**
 * struct unwind_arch - What unwinding must know about a recording's architecture.
 * @e_machine: Its ELF machine.
 * @word: The size of a pointer.
 * @sp: The DWARF number of the stack pointer.
 * @fp: Likewise, of the frame pointer.
 * @ra: Likewise, of the return address column.
 * @pc: Likewise, of the program counter.
 * @nr_regs: The length of @perf_regs and @sigframe.
 * @link_register: Calls leave the return address in a register, and a frame
 *	record may lie anywhere in its frame.
 * @callee_saved: The mask of DWARF registers that calls preserve.
 * @address_mask: The bits of a return address that are never a signature.
 * @address_bits: The narrower widths that a kernel may give addresses, leaving
 *	more bits to a signature. They fall, and end in 0. May be NULL.
 * @perf_regs: The perf register for each DWARF register.
 * @sigframe: For each DWARF register, where the kernel saves it on delivering
 *	a signal, as an offset from the trampoline's stack pointer. May be NULL.
 * @is_sigreturn: Tells whether the signal trampoline starts at an address.
 * @is_plt_jump: Tells whether an entry of the PLT jumps on from an address, with
 *	the stack as the call left it. May be NULL.
 * @is_cloning: Tells whether an address lies between the system call of the C
 *	library's clone() and the place where the two threads part. May be NULL.
 * @may_be_in_exec: Tells from the registers with which a thread entered the kernel
 *	whether that can have been for execve(), and not for a fault.
 */
struct unwind_arch {
	u16 e_machine;
	u8 word, sp, fp, ra, pc, nr_regs;
	bool link_register;
	u64 callee_saved;
	u64 address_mask;
	const u8 *address_bits, *perf_regs;
	const u16 *sigframe;
	bool (*is_sigreturn)(const struct dso_image *image, u64 addr);
	bool (*is_plt_jump)(const struct dso_image *image, u64 addr);
	bool (*is_cloning)(const struct dso_image *image, u64 addr);
	bool (*may_be_in_exec)(const struct cfi_state *state);
};

extern const struct unwind_arch unwind_arch__x86_64, unwind_arch__i386, unwind_arch__arm64;

/* Returns NULL for architectures that only libdw and libunwind know. */
const struct unwind_arch *unwind_arch__find(u16 e_machine);

/* The architecture that the thread ran as: a 64-bit kernel also runs 32-bit code. */
u16 unwind__e_machine(struct thread *thread, const struct perf_sample *sample);

/* Does the signal trampoline start at @addr of @image? */
bool dso_image__is_sigreturn(const struct dso_image *image, u64 addr);
bool maps__is_sigreturn(struct maps *maps, u64 ip);
bool thread__is_sigreturn(struct thread *thread, u64 ip);

#endif /* __PERF_UNWIND_CFI_ARCH_H */
