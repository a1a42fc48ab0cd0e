/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_HANDOVER_H
#define __PERF_BINARIES_HANDOVER_H

/*
 * A test program may be gone a moment after it was mapped, and the process that
 * converts a recording can be seconds behind. So the one that records opens each
 * binary as it sees the event, and passes the descriptor over a socket.
 */

#include <linux/types.h>

#include "u64-map.h"

struct perf_record_mmap2;

/**
 * struct handover - One end of the socket.
 * @socket: Its descriptor.
 * @sent: The set of the mmap_event__key() of all files that were passed.
 * @nr_waits: How often the sender has slept since a file was last mapped.
 */
struct handover {
	int socket;
	struct u64_map sent;
	unsigned int nr_waits;
};

/* Returns 0 or a negative errno. */
int handover__init_pair(struct handover *sender, struct handover *receiver);
void handover__exit(struct handover *handover);

/*
 * Pass the file of @mmap, unless it was passed before. @mmap may get a stamp.
 * This never waits: if the socket is full, the receiver has to look for itself.
 */
void handover__send(struct handover *handover, struct perf_record_mmap2 *mmap);

/* How long the sender may sleep now, if it is to see files before they are removed. */
int handover__wait_ms(struct handover *handover);

/* Take the next file, if one is waiting. Returns its descriptor, or -1. */
int handover__receive(struct handover *handover, u64 *key);

#endif /* __PERF_BINARIES_HANDOVER_H */
