/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_DSO_CFI_H
#define __PERF_UNWIND_CFI_DSO_CFI_H

#include "unwind-stack.h"

struct cfi_rule;
struct dso;
struct maps;
struct unwind_arch;

/**
 * struct cfi_lookup - What unwinding knows about one address of a process.
 * @rule: Its rule, which the dso owns; NULL if there is none.
 * @func: The start of the rule's table entry, in the process; 0 if unknown.
 * @stop: Without a rule, what map__unwind_stop() says.
 */
struct cfi_lookup {
	const struct cfi_rule *rule;
	u64 func;
	enum callchain_stop stop;
};

#ifdef HAVE_LIBDW_SUPPORT
/**
 * dso__cfi_rule - Find the unwind rule at an address of a file.
 * @dso: The file. Its rules are parsed once for all processes that map it.
 * @addr: The address, as the file was linked.
 *
 * Looks in .eh_frame, then in the .debug_frame of the file or its debug file.
 * Like libdw, this is for one thread at a time.
 *
 * Return: The rule, or NULL.
 */
const struct cfi_rule *dso__cfi_rule(struct dso *dso, u64 addr);
void dso__free_cfi(struct dso *dso);

/* The same for the lookup address @ip of a process that runs as @arch. */
struct cfi_lookup maps__cfi_lookup(struct maps *maps, const struct unwind_arch *arch, u64 ip);
#else
static inline void dso__free_cfi(struct dso *dso __maybe_unused) {}
#endif

#endif /* __PERF_UNWIND_CFI_DSO_CFI_H */
