/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_CACHE_H
#define __PERF_BINARIES_CACHE_H

#include <stdbool.h>

struct build_id;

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

#endif /* __PERF_BINARIES_CACHE_H */
