/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_RUNTIME_H
#define __PERF_STITCH_RUNTIME_H

struct thread;

/**
 * struct runtime_advice - Something that a runtime can be told to do.
 * @flag: What the recorded command line holds if it was told so; or NULL.
 * @cure: A sentence on how to tell it; NULL if there is no way.
 */
struct runtime_advice {
	const char *flag, *cure;
};

/**
 * struct runtime - A program that generates code.
 * @files: How the names of its program and its library start.
 * @frames: How to get stacks through that code.
 * @names: How to get names for it.
 * @gaps: How to get those that its list of names leaves out.
 */
struct runtime {
	const char *files[2];
	struct runtime_advice frames, names, gaps;
};

/* The runtime that @thread has mapped, or else one whose advice suits any. Never NULL. */
const struct runtime *thread__runtime(struct thread *thread);

#endif /* __PERF_STITCH_RUNTIME_H */
