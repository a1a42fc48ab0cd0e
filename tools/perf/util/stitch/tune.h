/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_TUNE_H
#define __PERF_STITCH_TUNE_H

#include <stdbool.h>
#include <linux/types.h>

struct evlist;
struct record_opts;

/**
 * struct stitch_tuning - How to record. In a wish, 0 leaves the choice open.
 * @ring_bytes: The size of each ring buffer.
 * @dump_bytes: The size of a stack dump.
 * @freq: The samples that a busy CPU gives each second.
 */
struct stitch_tuning {
	u64 ring_bytes, dump_bytes, freq;
};

/**
 * struct stitch_host - What tuning needs to know of the machine.
 * @nr_rings: How many ring buffers there will be.
 * @default_freq: perf record's frequency.
 * @switch_freq: The samples of switches that a ring is to take each second, besides.
 * @grants: Does the kernel let us map that many rings of @ring_bytes each?
 */
struct stitch_host {
	unsigned int nr_rings, default_freq, switch_freq;
	bool (*grants)(const struct stitch_host *host, u64 ring_bytes);
};

/* Fill in what @wish leaves open. Frequency is given up before depth. */
struct stitch_tuning stitch_host__tune(const struct stitch_host *host, struct stitch_tuning wish);

/*
 * Tune @opts for whole stack dumps. @forced gets the frequency and the dump size if
 * they are less than the user would expect, and otherwise 0. Returns 0 or a negative errno.
 */
int record_opts__tune_for_stitch(struct record_opts *opts, bool samples_switches,
				 struct stitch_tuning *forced);

/* Adjust the configured events before they are opened, and tell the user what was @forced. */
void evlist__tune_for_stitch(struct evlist *evlist, const struct record_opts *opts,
			     const struct stitch_tuning *forced);

/* Ask the scheduler to let the calling thread run soon after it wakes. */
void stitch__wake_promptly(void);

#endif /* __PERF_STITCH_TUNE_H */
