/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_CACHE_H
#define __PERF_BINARIES_CACHE_H

#include <stdbool.h>
#include <stddef.h>

struct build_id;

/* Where the cache would have the binary of @bid, or its debug file. False if that does not fit. */
bool build_id_cache__path(const struct build_id *bid, bool is_debug, char *path, size_t size);

/**
 * build_id_cache__store() - Copy an open file into the build ID cache.
 * @bid: The ID to keep it under.
 * @name: The path that the recording knows it by. It may be any text: it is
 *	never looked up, and leads nowhere outside the cache.
 * @fd: The file.
 * @is_debug: It is the debug file of @name.
 *
 * Unlike build_id_cache__add(), this needs no path to the file, makes no hard
 * link through which it could change, and asks no server. The copy appears
 * whole or not at all, and replaces any earlier one.
 *
 * Return: 0 or a negative errno.
 */
int build_id_cache__store(const struct build_id *bid, const char *name, int fd, bool is_debug);

/* Let @alias lead to the files of @bid too, by hard links. Returns 0 or a negative errno. */
int build_id_cache__alias(const struct build_id *alias, const struct build_id *bid,
			  const char *name);

#endif /* __PERF_BINARIES_CACHE_H */
