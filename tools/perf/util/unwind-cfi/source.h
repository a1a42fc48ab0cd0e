/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_SOURCE_H
#define __PERF_UNWIND_CFI_SOURCE_H

#include "unwind-cfi/lookup.h"
#include "unwind-cfi/rule.h"

struct dso_image;
struct map;

/**
 * struct rule_query - An address that a rule is wanted for.
 * @map: The executable mapping that holds it.
 * @arch: What the process runs as.
 * @image: The ELF file behind @map, which is of @arch; NULL if there is none.
 * @ip: The address, in the process.
 * @addr: The address as @image was linked; without an @image, the same as @ip.
 */
struct rule_query {
	struct map *map;
	const struct unwind_arch *arch;
	const struct dso_image *image;
	u64 ip, addr;
};

/**
 * struct rule_source - One way to tell how to get from a frame to its caller.
 * @lookup: Returns false to leave the query to the next source. Otherwise it has
 *	set either @found->rule, whose function is an address like the query's
 *	@addr, or @found->stop.
 * @origin: The origin of the frames that its rules find.
 * @exact: Its rules come from a toolchain that cannot get them wrong, so what
 *	they find is not checked against the code.
 * @state_size: The size of what it keeps for each dso; see dso__source_state().
 * @exit: If set, releases the contents of that state.
 */
struct rule_source {
	bool (*lookup)(const struct rule_query *query, struct cfi_lookup *found);
	enum callchain_origin origin;
	bool exact;
	size_t state_size;
	void (*exit)(void *state);
};

/* Each is in its source-NAME.c. lookup.c has the order in which they are asked. */
extern const struct rule_source rule_source__go;
extern const struct rule_source rule_source__tables;
extern const struct rule_source rule_source__jitdump;
extern const struct rule_source rule_source__python;
extern const struct rule_source rule_source__erlang;
extern const struct rule_source rule_source__code;

/*
 * What @source keeps for @dso, and so for all processes that map it. It starts
 * as zeroes. Returns NULL if there is no memory.
 */
void *dso__source_state(struct dso *dso, const struct rule_source *source);

#endif /* __PERF_UNWIND_CFI_SOURCE_H */
