/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROFILE_FRAMES_H
#define __PERF_PROFILE_FRAMES_H

/* From the frames of a session's callchains to those of a profile. */

#include "profile/profile.h"
#include "u64-map.h"

struct callchain_cursor;

/**
 * profile__add_cursor - Add the nodes of a stack.
 * @profile: The profile.
 * @known: The frames that have been seen in this session. It starts empty.
 * @parent: The node that the outermost frame goes under.
 * @cursor: The stack, with its outermost frame first.
 *
 * Return: The node of the innermost frame, or -ENOMEM.
 */
int profile__add_cursor(struct profile *profile, struct u64_map *known, u32 parent,
			const struct callchain_cursor *cursor);

/* Add a frame that stands for no code. @dso may be empty. Returns its index, or -ENOMEM. */
int profile__add_stand_in(struct profile *profile, const char *name, enum function_kind kind,
			  const char *dso);

#endif /* __PERF_PROFILE_FRAMES_H */
