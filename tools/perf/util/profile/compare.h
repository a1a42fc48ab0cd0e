/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROFILE_COMPARE_H
#define __PERF_PROFILE_COMPARE_H

/* What each function costs in the two recordings of a profile. */

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

struct profile;
struct strbuf;

enum { BEFORE, AFTER };

/*
 * A change is noise up to this many standard deviations. With two, one in twenty of
 * the functions that did not change would be flagged.
 */
#define NOISE_DEVIATIONS	3

/**
 * struct change - A cost in both recordings.
 * @cost: By BEFORE and AFTER.
 * @variance: That of their difference.
 */
struct change {
	u64 cost[2];
	double variance;
};

static inline s64 change__delta(const struct change *change)
{
	return change->cost[AFTER] - change->cost[BEFORE];
}

/* The largest change that chance explains. */
double change__noise(const struct change *change);
bool change__is_noise(const struct change *change);

/**
 * struct function_change - The cost of a function.
 * @function: Its index.
 * @name: Its name.
 * @self: That of the samples that have it as their innermost frame; or for a wait, as
 *	their innermost in user space.
 * @inclusive: That of those that have it anywhere, be it once or more often.
 */
struct function_change {
	u32 function;
	const char *name;
	struct change self, inclusive;
};

/**
 * struct comparison - Two recordings, compared.
 * @profile: Both.
 * @total: Their cost.
 * @functions: One for each function of the profile.
 */
struct comparison {
	const struct profile *profile;
	struct change total;
	struct function_change *functions;
};

/* Returns 0 or -ENOMEM. */
int comparison__init(struct comparison *comparison, const struct profile *profile);
void comparison__exit(struct comparison *comparison);

/* Put the largest changes first. */
void comparison__sort(struct comparison *comparison, bool inclusive);

/* Add a line for each way in which the recordings are not alike. Returns 0 or -ENOMEM. */
int profile__mismatches(const struct profile *profile, struct strbuf *lines);

/* Print @top functions, or all if that is 0. These sort @comparison, and return as the above. */
int comparison__fprintf(struct comparison *comparison, u32 top, FILE *fp);
int comparison__fprintf_json(struct comparison *comparison, u32 top, FILE *fp);

#endif /* __PERF_PROFILE_COMPARE_H */
