/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_RELAY_H
#define __PERF_STITCH_RELAY_H

#include <stddef.h>

struct evlist;
struct handover;
struct stitch_relay;

/* The recorder waits for its reader, and may lose samples, beyond this backlog. */
#define STITCH_RELAY_MAX_BYTES	(64UL << 20)

/*
 * A relay passes records to a pipe without waiting for its reader, which may be
 * busy with a new binary's unwind tables while the ring buffers fill. It cuts
 * each stack dump down to the part that the kernel filled, and gives @handover
 * each binary that is mapped.
 */
struct stitch_relay *stitch_relay__new(int fd, struct handover *handover);

/* Takes the stream in any pieces. Returns 0, or -1 with errno set. */
int stitch_relay__write(struct stitch_relay *relay, struct evlist *evlist, const void *data,
			size_t size);

/* Waits until the backlog is written, and frees the relay. Returns likewise. */
int stitch_relay__finish(struct stitch_relay *relay);

#endif /* __PERF_STITCH_RELAY_H */
