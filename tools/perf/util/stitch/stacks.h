/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_STACKS_H
#define __PERF_STITCH_STACKS_H

struct machine;
struct perf_sample;
struct perf_session;

/**
 * DOC: Stacks that depend on other samples
 *
 * A tool resolves the callchains only of the samples that pass its filters, and
 * of some more than once. That will not do where a stack is inferred from other
 * samples, since it would then depend on what else is shown. So the session
 * unwinds each such sample once, before the tool sees it, and leaves the result
 * in &perf_sample.user_frames.
 */

/**
 * perf_session__prepare_stacks - Get ready to show call stacks.
 * @session: The session, whose events have not been processed yet.
 *
 * With --stitch, a file is read ahead here, so that its stacks are those that
 * converting would write. In a pipe and in perf top, only earlier samples help.
 *
 * Return: 0, or a negative errno after printing the cause.
 */
int perf_session__prepare_stacks(struct perf_session *session);

/**
 * perf_session__unwind_sample - Unwind a sample now, if it depends on others.
 * @session: The session, or NULL. Nothing is done unless it has been prepared.
 * @machine: The sample's machine.
 * @sample: The sample. Its user_frames are good until the next call.
 *
 * Return: 0 or a negative errno.
 */
int perf_session__unwind_sample(struct perf_session *session, struct machine *machine,
				struct perf_sample *sample);

void perf_session__exit_stacks(struct perf_session *session);

#endif /* __PERF_STITCH_STACKS_H */
