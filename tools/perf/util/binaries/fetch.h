/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_FETCH_H
#define __PERF_BINARIES_FETCH_H

/*
 * These ask the servers in DEBUGINFOD_URLS for the files of a user space dso, and
 * put them in the build ID cache, where every search looks. They do so only under
 * symbol_conf.use_debuginfod, since a server may take minutes to answer.
 */

#include <stdbool.h>
#include <linux/compiler.h>

struct dso;

#ifdef HAVE_DEBUGINFOD_SUPPORT
/* Leave downloads to another process, and set *@wanted wherever one might have helped. */
void binaries__leave_fetching(bool *wanted);

/* The caller has found no debug file, which dso__fetch_symbols() may yet bring. */
void dso__miss_debug_file(struct dso *dso);

/* Fetch the binary, which the caller has found to be missing. Returns whether it came. */
bool dso__fetch_binary(struct dso *dso);

/* Fetch the binary if it is missing, and the debug file if no file has a symbol table. */
void dso__fetch_symbols(struct dso *dso);
#else
static inline void binaries__leave_fetching(bool *wanted __maybe_unused) {}
static inline void dso__miss_debug_file(struct dso *dso __maybe_unused) {}

static inline bool dso__fetch_binary(struct dso *dso __maybe_unused)
{
	return false;
}

static inline void dso__fetch_symbols(struct dso *dso __maybe_unused) {}
#endif

#endif /* __PERF_BINARIES_FETCH_H */
