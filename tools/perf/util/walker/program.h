/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALKER_PROGRAM_H
#define __PERF_WALKER_PROGRAM_H

/* The BPF program and its maps. They last only as long as descriptors to them do. */

#include <errno.h>
#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct kernel_walk;
struct walk_bucket;
struct walk_id;

/**
 * struct walk_program - A loaded program. Both sides of a fork() share its memory.
 * @fd: The program, for PERF_EVENT_IOC_SET_BPF.
 * @exact_times: See struct walk_store. If not, samples must use CLOCK_MONOTONIC.
 * @rules: Its table.
 * @nr_dropped: It counts the samples that it has dropped.
 */
struct walk_program {
	int fd;
	bool exact_times;
	struct walk_bucket *rules;
	const u64 *nr_dropped;
};

#ifdef HAVE_BPF_SKEL
/* Returns NULL and sets errno if the kernel will not have it. */
struct walk_program *walk_program__load(void);
void walk_program__delete(struct walk_program *program);

/* Start a thread that keeps the rings from filling up. Returns 0 or a negative errno. */
int walk_program__listen(struct walk_program *program);

/* Set *@walk to the walk of a sample, or NULL. Returns 0 or a negative errno. */
int walk_program__take(struct walk_program *program, const struct walk_id *id,
		       struct kernel_walk **walk);
#else
static inline struct walk_program *walk_program__load(void)
{
	errno = EOPNOTSUPP;
	return NULL;
}

static inline void walk_program__delete(struct walk_program *program __maybe_unused) {}

static inline int walk_program__listen(struct walk_program *program __maybe_unused)
{
	return -EOPNOTSUPP;
}

static inline int walk_program__take(struct walk_program *program __maybe_unused,
				     const struct walk_id *id __maybe_unused,
				     struct kernel_walk **walk __maybe_unused)
{
	return -EOPNOTSUPP;
}
#endif

#endif /* __PERF_WALKER_PROGRAM_H */
