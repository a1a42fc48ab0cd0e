/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_KEEPER_H
#define __PERF_BINARIES_KEEPER_H

/**
 * DOC: Keeping the binaries of a live recording
 *
 * A path is no way to a file that is in a container, deleted or replaced. The
 * keeper holds each mapped binary open from its mmap event on, and has its dso
 * read that. The ones that samples turn out to pass through go to the build ID
 * cache, and those without a build ID get one; see binaries/identity.h.
 */

#include <stdbool.h>

struct data_writer;
struct handover;
struct keeper;
struct machine;
struct perf_sample;
union perf_event;

/**
 * keeper__new() - Start to hold files. This raises the process's limit on them.
 * @handover: Where files come from that the recorder has opened.
 * @use_cache: Whether to put them in the cache, or only to hold and identify them.
 *
 * Return: The keeper, or NULL.
 */
struct keeper *keeper__new(struct handover *handover, bool use_cache);
void keeper__delete(struct keeper *keeper);

/* Takes each of the kernel's records before @machine does. It may add to an mmap event. */
int keeper__see(struct keeper *keeper, union perf_event *event, struct perf_sample *sample,
		struct machine *machine);

/* Keep what is yet to be kept, say what could not be, and give @writer the IDs. */
int keeper__finish(struct keeper *keeper, struct data_writer *writer);

#endif /* __PERF_BINARIES_KEEPER_H */
