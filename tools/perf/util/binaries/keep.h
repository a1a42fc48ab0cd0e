/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_KEEP_H
#define __PERF_BINARIES_KEEP_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct build_id;
struct dso;

/* The most that is put in the build ID cache: of one file, and in one recording. */
#define KEEP_FILE_MAX_GB	1
#define KEEP_TOTAL_MAX_GB	4

/**
 * struct keep_budget - What one recording may put in the build ID cache.
 * @enabled: Anything at all.
 * @used_bytes: What it has put there.
 */
struct keep_budget {
	bool enabled;
	u64 used_bytes;
};

/* Open the debug file of @dso, among the files of the process @pid or our own. Or return -1. */
int dso__open_debug_file(struct dso *dso, pid_t pid);

/**
 * dso__keep() - Copy the binary of a dso, and its debug file, to the build ID cache.
 * @dso: A user space dso.
 * @debug_fd: Its debug file, or -1.
 * @budget: What is left to spend.
 * @bid: Set to the ID under which readers will find the file. That is the
 *	dso's own, unless that is a placeholder and the file could be hashed.
 *
 * Return: 0, also if the cache has the file or is disabled; -ESTALE if the file is
 * out of reach; -EFBIG if it is past a limit; or another negative errno.
 */
int dso__keep(struct dso *dso, int debug_fd, struct keep_budget *budget, struct build_id *bid);

/*
 * Can @dso be left to perf_session__cache_build_ids()? That makes a hard link
 * where it can, which is safe only for a file that nobody overwrites.
 */
bool dso__is_installed(struct dso *dso);

#endif /* __PERF_BINARIES_KEEP_H */
