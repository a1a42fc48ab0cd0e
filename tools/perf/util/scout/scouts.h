/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SCOUT_SCOUTS_H
#define __PERF_SCOUT_SCOUTS_H

#include <stdbool.h>

struct perf_sample;
struct perf_session;
struct thread;
struct unwind_stack;

/**
 * DOC: Unwinding on other CPUs
 *
 * A scout is a child process that reads the same file as the session, a little ahead
 * of it, and leaves the stacks that it unwinds in shared memory. The session takes a
 * stack if it is there, and else unwinds the sample itself. It never waits. A scout
 * passes over the samples that the session is about to reach, so where it cannot keep
 * up, the two share the work.
 *
 * Stepping depends only on the sample, its process's maps and their files. So it makes
 * no difference to the output who has done it, or whether there are scouts at all.
 * What depends on other samples, which is skid repair and joining, stays with the session.
 * A scout ends once it has something to warn of, or lacks a file that debuginfod may have.
 *
 * They are processes since libdw and perf's machine are for one thread at a time.
 */

/* From unwind.jobs: how many processes may unwind. 0 is one for each CPU, up to a few. */
extern int unwind_jobs;

#define OPT_UNWIND_JOBS()						\
	OPT_INTEGER(0, "jobs", &unwind_jobs,				\
		    "how many processes unwind (default: one for each CPU, up to 4)")

/**
 * perf_session__allow_scouts - Let scouts start, once the session unwinds a sample.
 * @session: The session. Its tool must give the machine all COMM, FORK and EXIT records.
 * @data_maps: Whether it gives it all maps as well, and not only those of code.
 *
 * This does nothing where scouts cannot help, as with a pipe.
 */
void perf_session__allow_scouts(struct perf_session *session, bool data_maps);

/* Have the scouts end, and wait for them. */
void perf_session__end_scouts(struct perf_session *session);

/* @session, which may be NULL, is about to deliver its next sample. */
void perf_session__advance_scouts(struct perf_session *session);

/* Start the scouts of @sample's session, if they are due. Its stacks have up to @max frames. */
void scouts__start(struct perf_sample *sample, unsigned int max);

/* cfi__get_stack(), unless a scout has done that already. */
int scouts__get_stack(struct unwind_stack *stack, struct thread *thread,
		      struct perf_sample *sample);

#endif /* __PERF_SCOUT_SCOUTS_H */
