/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_ARCH_X86_H
#define __PERF_UNWIND_CFI_ARCH_X86_H

#include <stdbool.h>
#include <linux/bits.h>

struct unwind_dump;

/* The registers, as DWARF numbers them. */
enum x86_64_reg {
	X86_64_RAX, X86_64_RDX, X86_64_RCX, X86_64_RBX,
	X86_64_RSI, X86_64_RDI, X86_64_RBP, X86_64_RSP,
	X86_64_R8, X86_64_R9, X86_64_R10, X86_64_R11,
	X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15,
	X86_64_RIP,
};

enum i386_reg {
	I386_EAX, I386_ECX, I386_EDX, I386_EBX,
	I386_ESP, I386_EBP, I386_ESI, I386_EDI,
	I386_EIP,
};

#define X86_64_CALLEE_SAVED \
	(BIT_ULL(X86_64_RBX) | BIT_ULL(X86_64_RBP) | GENMASK_ULL(X86_64_R15, X86_64_R12))
#define I386_CALLEE_SAVED \
	(BIT_ULL(I386_EBX) | BIT_ULL(I386_EBP) | BIT_ULL(I386_ESI) | BIT_ULL(I386_EDI))

/* Is the kernel's 64-bit signal frame at the start of @dump, as after a handler's return? */
bool x86__is_at_sigframe(const struct unwind_dump *dump);

#endif /* __PERF_UNWIND_CFI_ARCH_X86_H */
