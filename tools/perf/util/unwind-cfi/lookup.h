/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_LOOKUP_H
#define __PERF_UNWIND_CFI_LOOKUP_H

#include "unwind-stack.h"

struct cfi_rule;
struct dso;
struct map;
struct maps;
struct unwind_arch;

/**
 * struct cfi_lookup - What unwinding knows about one address of a process.
 * @rule: Its rule, which lives as long as the dso does; NULL if there is none.
 * @func: The start of the rule's function, in the process; 0 if unknown.
 * @stop: Without a rule, why a stack ends here.
 * @origin: With a rule, the origin of the caller that it finds.
 * @exact: The rule's source is never wrong.
 */
struct cfi_lookup {
	const struct cfi_rule *rule;
	u64 func;
	enum callchain_stop stop;
	enum callchain_origin origin;
	bool exact;
};

/* Is there a rule that was not worked out from the code? */
static inline bool cfi_lookup__has_table(const struct cfi_lookup *at)
{
	return at->rule && at->origin != CALLCHAIN_ORIGIN_CODE;
}

#ifdef HAVE_LIBDW_SUPPORT
/**
 * maps__cfi_lookup - Ask the rule sources about an address.
 * @maps: The process.
 * @arch: What it runs as.
 * @ip: A frame's lookup address.
 *
 * The process's machine caches the answer. Like libdw, this is for one thread
 * at a time.
 *
 * Return: The answer of the first source that has one.
 */
struct cfi_lookup maps__cfi_lookup(struct maps *maps, const struct unwind_arch *arch, u64 ip);

/* The same without the cache, which is for callers that have their own. */
struct cfi_lookup maps__cfi_ask(struct maps *maps, struct map *map, const struct unwind_arch *arch,
				u64 ip);

/* Ask the code itself, for an address at which the tables' rule has led nowhere. */
struct cfi_lookup maps__cfi_second_opinion(struct maps *maps, const struct unwind_arch *arch,
					   u64 ip);

/* Free what the rule sources keep for @dso. */
void dso__free_cfi(struct dso *dso);
#else
static inline void dso__free_cfi(struct dso *dso __maybe_unused) {}
#endif

#endif /* __PERF_UNWIND_CFI_LOOKUP_H */
