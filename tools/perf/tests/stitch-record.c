// SPDX-License-Identifier: GPL-2.0
/* The parts of perf stitch record that can be driven without a kernel. */
#include <stdlib.h>
#include <string.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/sizes.h>

#include "debug.h"
#include "stitch/dump-store.h"
#include "stitch/tune.h"
#include "tests.h"

#define LARGEST_DUMP	65528
#define DEFAULT_FREQ	4000
#define UNLIMITED	(1ULL << 50)

/**
 * struct model - A kernel with the default perf_event_mlock_kb.
 * @host: What is tuned for.
 * @nr_cpus: Each adds to what a user may lock.
 * @memlock: RLIMIT_MEMLOCK.
 */
struct model {
	struct stitch_host host;
	u64 nr_cpus, memlock;
};

static bool model__grants(const struct stitch_host *host, u64 ring_bytes)
{
	const struct model *model = container_of(host, struct model, host);

	return host->nr_rings * (ring_bytes + page_size) <=
	       model->nr_cpus * (SZ_512K + page_size) + model->memlock;
}

#define MODEL(cpus, rings, locked) \
	((struct model){ { rings, DEFAULT_FREQ, .grants = model__grants }, cpus, locked })

static int test__known_machines(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct {
		const char *name;
		struct model model;
		struct stitch_tuning wish, want;
	} cases[] = {
		{ "root", MODEL(2, 2, UNLIMITED), {}, { SZ_8M, LARGEST_DUMP, 4000 } },
		{ "both limits add up", MODEL(2, 2, SZ_8M), {}, { SZ_4M, LARGEST_DUMP, 1999 } },
		{ "five CPUs", MODEL(5, 5, SZ_8M), {}, { SZ_2M, LARGEST_DUMP, 999 } },
		{ "256 CPUs", MODEL(256, 256, SZ_8M), {}, { SZ_512K, LARGEST_DUMP, 499 } },
		{ "256 CPUs, root", MODEL(256, 256, UNLIMITED), {}, { SZ_2M, LARGEST_DUMP, 999 } },
		{ "-F is kept", MODEL(64, 64, SZ_8M), { .freq = 9999 }, { SZ_512K, 17472, 9999 } },
		{ "-m is kept", MODEL(2, 2, SZ_8M), { .ring_bytes = SZ_1M },
		  { SZ_1M, LARGEST_DUMP, 499 } },
		{ "small dumps", MODEL(64, 64, 0), { .dump_bytes = SZ_1K },
		  { SZ_512K, SZ_1K, 4000 } },
		{ "--per-thread", MODEL(2, 100, SZ_8M), {}, { SZ_64K, SZ_16K, 499 } },
	};

	if (page_size != SZ_4K)
		return TEST_SKIP;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct stitch_tuning got = stitch_host__tune(&cases[i].model.host, cases[i].wish);

		TEST_ASSERT_VAL(cases[i].name, !memcmp(&got, &cases[i].want, sizeof(got)));
	}
	return TEST_OK;
}

static int test__any_cpus(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u64 limits[] = { 0, SZ_64K, SZ_8M, SZ_64M, UNLIMITED };

	for (unsigned int cpus = 2; cpus <= 256; cpus++) {
		for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
			const struct model model = MODEL(cpus, cpus, limits[i]);
			struct stitch_tuning got = stitch_host__tune(&model.host,
								     (struct stitch_tuning){});
			u64 lasts_ms = got.ring_bytes / got.dump_bytes * 1000 / got.freq;

			TEST_ASSERT_VAL("no power of two", is_power_of_2(got.ring_bytes));
			TEST_ASSERT_VAL("refused", model__grants(&model.host, got.ring_bytes));
			TEST_ASSERT_VAL("too much in all", got.ring_bytes * cpus <= SZ_512M);
			TEST_ASSERT_VAL("short dumps", got.dump_bytes == LARGEST_DUMP);
			TEST_ASSERT_VAL("a ring fills too soon", lasts_ms >= 32 || got.freq == 499);
			TEST_ASSERT_VAL("needlessly slow",
					got.freq == DEFAULT_FREQ || lasts_ms <= 32);
		}
	}
	return TEST_OK;
}

/* Enough to fill the store: the average dump has 32 KB. */
#define NR_HELD		(DUMP_STORE_BYTES / SZ_16K)

/* Each dump starts and ends with its number. */
static bool put_marked(struct dump_store *store, u32 mark, u32 size, struct dump_ticket *ticket)
{
	static u32 dump[SZ_64K / sizeof(u32)];

	dump[0] = mark;
	dump[size / sizeof(u32) - 1] = mark;
	return dump_store__put(store, dump, size, ticket);
}

static bool release_marked(struct dump_store *store, u32 mark, struct dump_ticket *ticket)
{
	const u32 *dump = dump_store__get(store, *ticket);
	bool is_intact = dump[0] == mark && dump[ticket->size / sizeof(u32) - 1] == mark;

	dump_store__release(store, *ticket);
	ticket->size = 0;
	return is_intact;
}

static int check_store(struct dump_store *store, struct dump_ticket *held)
{
	unsigned short seed[3] = { 1, 2, 3 };
	bool was_full = false;

	for (u32 i = 0; i < 100; i++) {
		TEST_ASSERT_VAL("refused", put_marked(store, 0, SZ_64K, held));
		TEST_ASSERT_VAL("not reused", held->offset < SZ_1M);
		TEST_ASSERT_VAL("overwritten", release_marked(store, 0, held));
	}

	for (u32 step = 0; step < 2 * NR_HELD; step++) {
		u32 i = step < NR_HELD ? step : nrand48(seed) % NR_HELD;
		u32 size = (nrand48(seed) % (SZ_64K / sizeof(u32)) + 1) * sizeof(u32);

		if (held[i].size) {
			TEST_ASSERT_VAL("overwritten", release_marked(store, i, &held[i]));
		} else if (!put_marked(store, i, size, &held[i])) {
			TEST_ASSERT_VAL("has room", dump_store__used(store) == DUMP_STORE_BYTES);
			was_full = true;
		}
	}
	for (u32 i = 0; i < NR_HELD; i++)
		TEST_ASSERT_VAL("overwritten", !held[i].size || release_marked(store, i, &held[i]));

	TEST_ASSERT_VAL("never full", was_full);
	TEST_ASSERT_VAL("not empty", !dump_store__used(store));
	return TEST_OK;
}

static int test__dump_store(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct dump_ticket *held = calloc(NR_HELD, sizeof(*held));
	struct dump_store *store = dump_store__new();
	int ret = held && store ? check_store(store, held) : TEST_FAIL;

	dump_store__delete(store);
	free(held);
	return ret;
}

static struct test_case tests__stitch_record[] = {
	TEST_CASE_REASON("Tuning for known machines", known_machines, "pages are not of 4 KB"),
	TEST_CASE("Tuning for 2 to 256 CPUs", any_cpus),
	TEST_CASE("The store of stack dumps", dump_store),
	{ .name = NULL, }
};

struct test_suite suite__stitch_record = {
	.desc = "Parts of perf stitch record",
	.test_cases = tests__stitch_record,
};
