/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_SEARCH_H
#define __PERF_BINARIES_SEARCH_H

#include <stdbool.h>

struct dso;

enum dso_files {
	/* The file that was mapped, in place or in the build ID cache. */
	DSO_FILES__BINARY,
	/* The separate files that may hold its debug information. */
	DSO_FILES__DEBUG,
	DSO_FILES__ALL,
};

/* Is @path a regular file that @dso's build ID, real or made up, does not rule out? */
bool dso__owns_file(struct dso *dso, const char *path);

/* Return true to end the search. @path may only be valid in the current mount namespace. */
typedef bool (*dso_file_cb)(const char *path, void *arg);

/**
 * dso__search_files() - Offer each file that belongs to a dso, the likeliest first.
 * @dso: The dso.
 * @which: What to look for.
 * @cb: Sees each regular file that the build ID of @dso does not rule out.
 * @arg: For @cb.
 *
 * This honours --symfs, and the mount namespace and root of a process that lives.
 *
 * Return: Whether @cb ended the search.
 */
bool dso__search_files(struct dso *dso, enum dso_files which, dso_file_cb cb, void *arg);

/* Likewise for the debug files, as if --symfs were @root. That takes no privileges. */
bool dso__search_debug_files_in(struct dso *dso, const char *root, dso_file_cb cb, void *arg);

#endif /* __PERF_BINARIES_SEARCH_H */
