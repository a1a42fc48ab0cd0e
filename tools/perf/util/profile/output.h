/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROFILE_OUTPUT_H
#define __PERF_PROFILE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

struct profile;

/* These write a whole file, and return 0 or a negative errno. Errors of @fp are left in it. */
int profile__write_page(const struct profile *profile, FILE *fp);
int profile__write_svg(const struct profile *profile, FILE *fp);
int profile__write_pprof(const struct profile *profile, FILE *fp);

/* The picture if @path ends in .svg, and else the page. */
int profile__save_flame(const struct profile *profile, const char *path);

/**
 * profile__save - Write a file, and say so.
 * @profile: What to write.
 * @path: Where to; "-" is standard output. It must not be a recording.
 * @write: One of the above.
 *
 * Return: 0, or a negative errno after printing the cause.
 */
int profile__save(const struct profile *profile, const char *path,
		  int (*write)(const struct profile *profile, FILE *fp));

/* Refuse a terminal or a recording as @path, before the time for reading is spent. */
int output__check(const char *path);
bool output__is_svg(const char *path);

/* As in "1.25 s", "340 ms" or "1.25 G". Returns @buf. */
#define COST_TEXT_SIZE	32
char *cost__format(double cost, bool is_time, char buf[COST_TEXT_SIZE]);

#endif /* __PERF_PROFILE_OUTPUT_H */
