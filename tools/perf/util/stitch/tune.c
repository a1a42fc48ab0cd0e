// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel stops copying a stack where it ends, so a sample costs the program
 * what its depth calls for, whatever the size that was asked for. That size only
 * takes room in the ring buffer. So ask for as much as the ring can afford.
 */
#include "stitch/tune.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <internal/lib.h>
#include <sys/resource.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/time64.h>

#include "callchain.h"
#include "cap.h"
#include "debug.h"
#include "dwarf-regs.h"
#include "event.h"
#include "evlist.h"
#include "record.h"
#include "unwind-cfi/arch.h"

/* perf record's default, and the most that fits in a record. */
#define DUMP_MIN_BYTES	8192
#define DUMP_MAX_BYTES	65528
/* A ring holds at least this many samples, however rarely they come. */
#define RING_MIN_SAMPLES	4

/* How long the recorder may be kept from a ring: what is wanted, and the least that will do. */
#define RING_WANTED_MS	30
#define RING_MIN_MS	4
/* A ring that fills sooner than this wakes the recorder for every sample. */
#define RING_EAGER_MS	(4 * RING_MIN_MS)
/* What one ring may take, and those of all CPUs together. */
#define RING_MAX_BYTES	(64ULL << 20)
#define RINGS_MAX_BYTES	(512ULL << 20)

/* The bytes that each CPU's ring may lock. */
static u64 ring_allowance(void)
{
	u64 cpus = sysconf(_SC_NPROCESSORS_ONLN), all = RINGS_MAX_BYTES;
	u64 granted = perf_event_mlock_kb_in_pages() * page_size;
	struct rlimit limit;

	/* Beyond perf_event_mlock_kb, the limit on locked memory applies. Leave half of it. */
	if (!perf_cap__capable(CAP_IPC_LOCK) && perf_event_paranoid() >= 0) {
		if (getrlimit(RLIMIT_MEMLOCK, &limit))
			return granted;
		all = min_t(u64, all, limit.rlim_cur / 2);
	}

	return max(granted, all / cpus);
}

static unsigned int ring_pages(const struct record_opts *opts, u64 freq)
{
	u64 ring = min_t(u64, ring_allowance(), RING_MAX_BYTES);

	/* How often a period elapses is not known beforehand. */
	if (opts->user_interval == ULLONG_MAX) {
		u64 wanted = freq * DUMP_MAX_BYTES * RING_WANTED_MS / MSEC_PER_SEC;

		ring = min_t(u64, ring, roundup_pow_of_two(wanted + 1));
	}
	return max(rounddown_pow_of_two(ring / page_size + 1), perf_event_mlock_kb_in_pages());
}

static u64 dump_bytes(u64 ring, u64 freq)
{
	u64 dump = ring * MSEC_PER_SEC / RING_MIN_MS / max_t(u64, freq, 1);

	/* A bare "--call-graph dwarf" sets the default, and so chooses no size. */
	if (callchain_param.record_mode == CALLCHAIN_DWARF && callchain_param.dump_size &&
	    callchain_param.dump_size != DUMP_MIN_BYTES)
		return callchain_param.dump_size;

	dump = round_down(min(dump, ring / RING_MIN_SAMPLES), sizeof(u64));
	dump = min_t(u64, dump, DUMP_MAX_BYTES);
	return max_t(u64, dump, DUMP_MIN_BYTES);
}

int record_opts__tune_for_stitch(struct record_opts *opts)
{
	u64 freq = opts->user_freq != UINT_MAX ? opts->user_freq : opts->freq;
	u64 ring, dump;
	char arg[32];

	if (callchain_param.record_mode == CALLCHAIN_FP)
		return 0;

	if (opts->mmap_pages == UINT_MAX)
		opts->mmap_pages = ring_pages(opts, freq);
	if (callchain_param.record_mode == CALLCHAIN_LBR)
		return 0;

	ring = (u64)opts->mmap_pages * page_size;
	dump = dump_bytes(ring, freq);

	/* By default the recorder is woken only once half of the ring is gone. */
	if (ring * MSEC_PER_SEC < RING_EAGER_MS * freq * dump)
		opts->no_buffering = true;

#ifdef HAVE_LIBDW_SUPPORT
	/* Only libdw and libunwind read memory through the maps of data. */
	if (unwind_arch__find(EM_HOST))
		opts->record_data_mmap_set = true;
#endif
	callchain_param.defer = false;
	snprintf(arg, sizeof(arg), "dwarf,%u", (unsigned int)dump);
	pr_debug("stitch: --call-graph %s, %u pages for each ring\n", arg, opts->mmap_pages);
	return record_opts__parse_callchain(opts, &callchain_param, arg, /*unset=*/false);
}
