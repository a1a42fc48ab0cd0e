// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel stops copying a stack where it ends, so a sample costs the program
 * what its depth calls for, whatever the size that was asked for. That size only
 * takes room in the ring buffer. So ask for as much as the ring can afford.
 */
#include "stitch/tune.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <internal/lib.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "../perf-sys.h"
#include "callchain.h"
#include "callchain-read.h"
#include "debug.h"
#include "dwarf-regs.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "record.h"
#include "thread_map.h"
#include "unwind-cfi/arch.h"
#include "util.h"

/* The most that fits in a record. */
#define DUMP_MAX_BYTES		65528
/* A ring holds at least this many samples, however rarely they come. */
#define RING_MIN_SAMPLES	4

/*
 * How long the recorder may be kept from a ring: what is worth a lower frequency, and
 * what is worth shorter dumps. The first is a tick for each of eight busy threads.
 */
#define RING_SAFE_MS		32
#define RING_MIN_MS		3
/* In Hz: no lower frequency is chosen. */
#define FREQ_MIN		500
/* In Hz: how often a busy CPU is taken to switch threads. */
#define SWITCH_FREQ		50000
/* What one ring gets if it can, what it may take, and what all may take together. */
#define RING_USUAL_BYTES	SZ_512K
#define RING_MAX_BYTES		SZ_64M
#define RINGS_MAX_BYTES		SZ_512M
/* The recorder is woken each time that this part of a ring has filled. */
#define WAKEUPS_PER_RING	8

/* In bytes: bounds on a sample's fields of fixed size with all registers, and on the others. */
#define FIXED_FIELDS_MAX	SZ_2K
#define BRANCH_STACK_MAX	SZ_2K
#define RAW_DATA_MAX		SZ_8K
#define GROUP_MEMBER_MAX	32

static u64 stitch_host__ring_bytes(const struct stitch_host *host, u64 bytes_per_sec)
{
	u64 ring = roundup_pow_of_two(bytes_per_sec * RING_SAFE_MS / MSEC_PER_SEC + 1);

	ring = min_t(u64, ring, RING_MAX_BYTES);
	while (ring > RING_USUAL_BYTES && ring * host->nr_rings > RINGS_MAX_BYTES)
		ring /= 2;

	ring = max_t(u64, ring, RING_USUAL_BYTES);
	while (ring > page_size && !host->grants(host, ring))
		ring /= 2;
	return ring;
}

struct stitch_tuning stitch_host__tune(const struct stitch_host *host, struct stitch_tuning wish)
{
	u64 freq = wish.freq ?: host->default_freq, dump = wish.dump_bytes ?: DUMP_MAX_BYTES;
	u64 ring = wish.ring_bytes ?:
		   stitch_host__ring_bytes(host, (freq + host->switch_freq) * dump);

	if (!wish.dump_bytes)
		dump = min(dump, ring / RING_MIN_SAMPLES);

	if (!wish.freq) {
		u64 safe = max_t(u64, ring / dump * MSEC_PER_SEC / RING_SAFE_MS, FREQ_MIN);

		/* One less, so as not to keep step with the tick. */
		if (safe < freq)
			freq = safe - 1;
	}

	if (!wish.dump_bytes) {
		u64 affordable = ring * MSEC_PER_SEC / RING_MIN_MS / max_t(u64, freq, 1);

		dump = min(dump, max_t(u64, affordable, DUMP_DEFAULT_BYTES));
		dump = round_down(dump, sizeof(u64));
	}
	return (struct stitch_tuning){ .ring_bytes = ring, .dump_bytes = dump, .freq = freq };
}

/*
 * Only trying tells. The limit is perf_event_mlock_kb for each CPU, less what the user's
 * other sessions hold, plus RLIMIT_MEMLOCK; and a capability lifts it only outside a
 * user namespace.
 */
static bool kernel_grants(const struct stitch_host *host, u64 ring_bytes)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	void **rings = calloc(host->nr_rings, sizeof(*rings));
	size_t len = ring_bytes + page_size;
	bool refused = false;
	unsigned int nr = 0;

	while (rings && nr < host->nr_rings && !refused) {
		int fd = sys_perf_event_open(&attr, /*pid=*/0, /*cpu=*/-1, /*group_fd=*/-1, 0);

		/* perf record will meet the same, and explain it. */
		if (fd < 0)
			break;

		rings[nr] = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (rings[nr] == MAP_FAILED)
			refused = true;
		else
			nr++;
		close(fd);
	}

	while (nr)
		munmap(rings[--nr], len);
	free(rings);
	return !refused;
}

static unsigned int target__nr_rings(const struct target *target)
{
	struct perf_thread_map *threads;
	struct perf_cpu_map *cpus;
	int nr;

	if (target->per_thread && !target__has_cpu(target)) {
		threads = thread_map__new_str(target->pid, target->tid, /*all_threads=*/false);
		nr = threads ? perf_thread_map__nr(threads) : 1;
		perf_thread_map__put(threads);
	} else {
		cpus = perf_cpu_map__new(target__has_task(target) ? NULL : target->cpu_list);
		nr = perf_cpu_map__nr(cpus);
		perf_cpu_map__put(cpus);
	}
	return max(nr, 1);
}

static struct stitch_tuning record_opts__wish(const struct record_opts *opts)
{
	struct stitch_tuning wish = {};

	if (opts->mmap_pages != UINT_MAX)
		wish.ring_bytes = (u64)opts->mmap_pages * page_size;

	/* How often a period elapses is not known beforehand, so take it for the usual. */
	if (opts->user_freq != UINT_MAX)
		wish.freq = opts->user_freq;
	else if (opts->user_interval != ULLONG_MAX)
		wish.freq = opts->freq;

	/* A bare "--call-graph dwarf" sets the default, and so chooses no size. */
	if (callchain_param.record_mode != CALLCHAIN_DWARF)
		wish.dump_bytes = BRANCH_STACK_MAX;
	else if (callchain_param.dump_size != DUMP_DEFAULT_BYTES)
		wish.dump_bytes = callchain_param.dump_size;
	return wish;
}

int record_opts__tune_for_stitch(struct record_opts *opts, bool samples_switches,
				 struct stitch_tuning *forced)
{
	const struct stitch_host host = {
		.nr_rings = target__nr_rings(&opts->target),
		.default_freq = opts->freq,
		.switch_freq = samples_switches ? SWITCH_FREQ : 0,
		.grants = kernel_grants,
	};
	struct stitch_tuning wish = record_opts__wish(opts), tuning;
	char arg[32];

	tuning = stitch_host__tune(&host, wish);
	opts->mmap_pages = tuning.ring_bytes / page_size;

	*forced = (struct stitch_tuning){};
	if (callchain_param.record_mode != CALLCHAIN_DWARF)
		return 0;

	if (!wish.freq && tuning.freq < opts->freq) {
		opts->freq = tuning.freq;
		forced->freq = tuning.freq;
	}
	if (!wish.dump_bytes && tuning.dump_bytes < DUMP_MAX_BYTES)
		forced->dump_bytes = tuning.dump_bytes;

#ifdef HAVE_LIBDW_SUPPORT
	/* Only libdw and libunwind read memory through the maps of data. */
	if (unwind_arch__find(EM_HOST))
		opts->record_data_mmap_set = true;
#endif
	callchain_param.defer = false;
	snprintf(arg, sizeof(arg), "dwarf,%" PRIu64, tuning.dump_bytes);
	pr_debug("stitch: --call-graph %s, %u pages for each ring\n", arg, opts->mmap_pages);
	return record_opts__parse_callchain(opts, &callchain_param, arg, /*unset=*/false);
}

/*
 * The kernel shortens a dump so that the record's size fits in 16 bits, but forgets the
 * registers of the interrupt, which come after it. So leave room for all other fields.
 */
static void evsel__fit_dump(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	u32 others = FIXED_FIELDS_MAX;

	if (!(attr->sample_type & PERF_SAMPLE_REGS_INTR))
		return;

	others += (attr->sample_max_stack ?: sysctl__max_stack()) * sizeof(u64);
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		others += BRANCH_STACK_MAX;
	if (attr->sample_type & PERF_SAMPLE_RAW)
		others += RAW_DATA_MAX;
	if (attr->sample_type & PERF_SAMPLE_READ)
		others += evsel__leader(evsel)->core.nr_members * GROUP_MEMBER_MAX;

	others = min_t(u32, others, DUMP_MAX_BYTES - DUMP_DEFAULT_BYTES);
	attr->sample_stack_user = min_t(u32, attr->sample_stack_user, DUMP_MAX_BYTES - others);
	pr_debug("stitch: dumps of %u bytes leave room for -I\n", attr->sample_stack_user);
}

void evlist__tune_for_stitch(struct evlist *evlist, const struct record_opts *opts,
			     const struct stitch_tuning *forced)
{
	u64 ring = (u64)opts->mmap_pages * page_size;
	bool is_slowed = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		evsel__fit_dump(evsel);
		is_slowed |= attr->freq && attr->sample_freq == forced->freq;
		/* By default, half of the ring is gone before the recorder hears of it. */
		if (!opts->no_buffering) {
			attr->watermark = 1;
			attr->wakeup_watermark = ring / WAKEUPS_PER_RING;
		}
	}

	if (is_slowed)
		pr_warning("Sampling at %" PRIu64 " Hz, as ring buffers of %" PRIu64 " KB hold no more whole stacks.\n"
			   "-F overrides that, and a higher 'ulimit -l' allows larger ones.\n",
			   forced->freq, ring / SZ_1K);
	if (forced->dump_bytes)
		pr_warning("Stack dumps are cut to %" PRIu64 " KB, to fit ring buffers of %" PRIu64 " KB.\n"
			   "A lower -F, or larger ones (-m, 'ulimit -l'), allow up to 64 KB.\n",
			   forced->dump_bytes / SZ_1K, ring / SZ_1K);
}

/*
 * Among busy threads, a thread that wakes waits for a tick or several. Since Linux 6.12
 * any user may ask for short time slices, which come sooner and add up to no more.
 */
void stitch__wake_promptly(void)
{
	/* The first version of struct sched_attr, which few C libraries have. */
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 runtime, deadline, period;
	} attr = {};

	if (syscall(__NR_sched_getattr, 0, &attr, sizeof(attr), 0) || attr.policy != SCHED_OTHER)
		return;

	attr.runtime = 100 * NSEC_PER_USEC;
	syscall(__NR_sched_setattr, 0, &attr, 0);
}
