/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_IDENTITY_H
#define __PERF_BINARIES_IDENTITY_H

/**
 * DOC: Files without a build ID
 *
 * The mmap event of such a file has a path and an inode, which say nothing once
 * the file is replaced, or outside its container. A recorder that had the file
 * open can say more, in two places that other readers pass over:
 *
 * - The event's inode generation becomes the file's stamp: a hash of what stat()
 *   gives, which changes when the file is written to.
 * - The table of build IDs gets an entry for the file's alias, which is its path
 *   and those numbers. That holds a content ID, a hash of the file's bytes.
 *
 * The content ID then serves as the dso's build ID, in the cache too. An entry
 * under the plain path would make older readers refuse the file for having none.
 *
 * The table comes last, too late for the reader of a pipe. Until then the dso has a
 * placeholder ID, made of the stamp, under which the cache has the file as well.
 */

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#include "dso.h"

struct machine;
struct stat;

u64 file_stamp(const struct stat *st);

/* The kernel's generations have 32 bits, and stamps have the highest one set. */
static inline bool is_file_stamp(u64 generation)
{
	return generation >> 63;
}

/* Hash the file at @fd. Returns 0 or a negative errno. */
int build_id__from_content(struct build_id *bid, int fd);
/* For a file that has not been hashed: an ID that no content has. */
void build_id__placeholder(struct build_id *bid, const struct dso_id *id);
/* Is @bid one of those two, and so in no file and on no server? */
bool build_id__is_made_up(const struct build_id *bid);

/* Returns false if the alias does not fit in @size bytes. */
bool file_alias(char *alias, size_t size, const char *path, const struct dso_id *id);

/* Give the @id of an mmap event the ID that @machine has for the file's alias, or a placeholder. */
void machine__identify_file(struct machine *machine, const char *path, struct dso_id *id);

/**
 * dso__vouches_for() - May a file be used, though it cannot show the dso's build ID?
 * @dso: The dso. Only one whose ID is made up vouches for any file.
 * @type: The kind of place in which the file was found.
 * @path: The file.
 *
 * Return: True for the recorded file, for what the cache has under its ID, and
 * for a debug file that is found by way of the recorded file in its place.
 */
bool dso__vouches_for(struct dso *dso, enum dso_binary_type type, const char *path);

#endif /* __PERF_BINARIES_IDENTITY_H */
