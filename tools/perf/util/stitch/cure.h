/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_CURE_H
#define __PERF_STITCH_CURE_H

#include <stdbool.h>
#include <linux/types.h>

#include "stitch/cause.h"

struct dso;
struct perf_env;
struct runtime;

/**
 * DOC: Cures
 *
 * A cure is a sentence or two on what to do. It works, and the recording does not
 * show that it has been tried. Where nothing would help it says so, and starts
 * with "None". tests/shell/stitch_cures*.sh apply each one.
 *
 * A recording and its stitched copy get the same cures, so none may depend on what
 * only a dump shows. All are constant strings.
 */

/**
 * struct cure_context - What the user has tried.
 * @env: The recording's header, which may hold its command line; or NULL.
 * @unjoined: The stacks have not been joined, and --stitch would do it.
 * @unwound: The events in question have, or had, dumps.
 * @frame_pointers: The code in question was built with frame pointers.
 * @through_generated: Stacks nearly always get through generated code.
 * @lost: The kernel has dropped records.
 * @has_kernel: The events in question sample the kernel too.
 */
struct cure_context {
	const struct perf_env *env;
	bool unjoined, unwound, frame_pointers, through_generated, lost, has_kernel;
};

/**
 * cure__for_cut - What to do about stacks that are cut.
 * @context: What has been tried.
 * @cause: Why they are.
 * @dso: The code that is to blame, or NULL.
 * @runtime: What made it, if it is generated.
 *
 * Return: The cure.
 */
const char *cure__for_cut(const struct cure_context *context, enum stack_cause cause,
			  struct dso *dso, const struct runtime *runtime);

/* Likewise, for the frames of @dso that have no name. */
const char *cure__for_unnamed(const struct cure_context *context, struct dso *dso,
			      const struct runtime *runtime);

/* For the frames in no mapping that end a chain of frame pointers. */
const char *cure__for_false_frames(const struct cure_context *context);

/* And for lost samples. */
const char *cure__for_lost(void);

#endif /* __PERF_STITCH_CURE_H */
