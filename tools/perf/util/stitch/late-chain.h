/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_LATE_CHAIN_H
#define __PERF_STITCH_LATE_CHAIN_H

#include <stdbool.h>

/*
 * The kernel follows frame pointers from the interrupt, which for a precise event
 * comes after the sample's IP. perf mends such a chain as it reads it. For other
 * viewers to see that, it has to be in the file.
 */

struct evsel;
struct ip_callchain;
struct machine;
struct perf_sample;

/* Is @evsel precise, with the kernel's chain for the user space frames of its samples? */
bool evsel__has_late_chains(const struct evsel *evsel);

/**
 * perf_sample__mend_late_chain - Write a sample's callchain as perf would show it.
 * @sample: Any sample.
 * @machine: Its machine.
 * @chain: Where to write a stitched callchain.
 * @room: The capacity of @chain->ips.
 *
 * Return: 1 if @chain was written, 0 if there was nothing to mend, or -ENOMEM.
 */
int perf_sample__mend_late_chain(struct perf_sample *sample, struct machine *machine,
				 struct ip_callchain *chain, unsigned int room);

#endif /* __PERF_STITCH_LATE_CHAIN_H */
