// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>

#include "debug.h"
#include "jit/history.h"
#include "jit/perf-map.h"
#include "symbol.h"
#include "tests.h"

#define CLEAN "1000 20 f\n1020 10 JS:*g h.js:1\n"

static char *rewrite(const char *text, unsigned int *nr_bad_lines)
{
	FILE *in = fmemopen((void *)text, strlen(text), "r");
	struct perf_map map = {};
	char *result = NULL;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	if (in && out && !perf_map__read(&map, in))
		perf_map__write(&map, out);
	if (in)
		fclose(in);
	if (out)
		fclose(out);
	*nr_bad_lines = map.nr_bad_lines;
	perf_map__exit(&map);
	return result;
}

static int test__perf_map_text(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *name, *text, *expected;
		unsigned int nr_bad_lines;
	} cases[] = {
		{ "clean", CLEAN, CLEAN, 0 },
		{ "CRLF", "1000 20 f\r\n1020 10 JS:*g h.js:1\r\n", CLEAN, 0 },
		{ "CR", "1000 20 f\r1020 10 JS:*g h.js:1\r", CLEAN, 0 },
		{ "CR, cut in a name", "1000 20 f\r1020 10 JS:*g h.js:1\r1000 20 ha", CLEAN, 0 },
		{ "CR, then a last LF", "1000 20 f\r\r1020 10 JS:*g h.js:1\r\n", CLEAN, 0 },
		{ "CR within a name", "1000 20 f\n1020 10 JS:*g\rh.js:1\n", CLEAN, 0 },
		{ "0x", "0x1000 0X20 f\n0x0000000000001020 0x10 JS:*g h.js:1\n", CLEAN, 0 },
		{ "blanks", "\n 1000\t20  f\t\n\r\n\n1020 10 JS:*g h.js:1\n\n", CLEAN, 0 },
		{ "byte order mark", "\xef\xbb\xbf" CLEAN, CLEAN, 0 },
		{ "no last newline", "1000 20 f\n1020 10 JS:*g h.js:1", CLEAN, 0 },
		{ "cut in the address", CLEAN "10", CLEAN, 0 },
		{ "cut after the size", CLEAN "2000 1 ", CLEAN, 0 },
		{ "cut in a name that reuses", CLEAN "1000 20 half_a_na", CLEAN, 0 },
		{ "listed twice", CLEAN CLEAN, CLEAN, 0 },
		{ "no size, or wrapping", CLEAN "1008 0 a\nffffffffffffffff 2 b\n", CLEAN, 0 },
		{ "not a map", "hello\n1000 x f\n-1 2 f\n" CLEAN, CLEAN, 3 },
		{ "reused", "1000 20 old\n" CLEAN, "# reused: 1\n" CLEAN, 0 },
		{ "reused in part", "1000 30 old\n1010 8 new\n",
		  "# reused: 1\n1000 10 old\n1010 8 new\n1018 18 old\n", 0 },
		{ "a past", "# until 5 1000 8 old\r\n" CLEAN "# until 6 1000 8 ha",
		  CLEAN "# until 5 1000 8 old\n", 0 },
		{ "our own output", "# reused: 7\n" CLEAN, "# reused: 7\n" CLEAN, 0 },
	};
	int ret = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		unsigned int nr_bad_lines;
		char *text = rewrite(cases[i].text, &nr_bad_lines);

		if (!text || strcmp(text, cases[i].expected) ||
		    nr_bad_lines != cases[i].nr_bad_lines) {
			pr_debug("FAILED: %s gave %u bad lines and:\n%s", cases[i].name,
				 nr_bad_lines, text ?: "");
			ret = TEST_FAIL;
		}
		free(text);
	}
	return ret;
}

/* Compare with an array that has the latest function for every address. */
static int test__perf_map_later_wins(struct test_suite *test __maybe_unused,
				     int subtest __maybe_unused)
{
	struct perf_map map = {};
	unsigned int seed = 1;
	int owner[512] = {};
	int ret = TEST_OK;

	for (int n = 1; n <= 300 && ret == TEST_OK; n++) {
		char name[16];
		struct jit_code code = { .name = name };

		code.start = rand_r(&seed) % 448;
		code.size = rand_r(&seed) % (n % 8 ? 8 : 64);
		snprintf(name, sizeof(name), "%d", n);
		if (perf_map__add(&map, &code))
			ret = TEST_FAIL;
		for (u64 i = 0; i < code.size; i++)
			owner[code.start + i] = n;

		for (size_t addr = 0; addr < ARRAY_SIZE(owner); addr++) {
			const struct jit_code *found = perf_map__find(&map, addr);

			if ((found ? atoi(found->name) : 0) != owner[addr]) {
				pr_debug("FAILED: address %zu after function %d\n", addr, n);
				ret = TEST_FAIL;
			}
		}
	}
	perf_map__exit(&map);
	return ret;
}

/* Function n is loaded at the time 10 * n, and lasts until another overlaps it. */
static int test__perf_map_by_time(struct test_suite *test __maybe_unused,
				  int subtest __maybe_unused)
{
	struct jit_code funcs[200];
	struct jit_history *history;
	struct perf_map map = {};
	unsigned int seed = 1;
	int ret = TEST_OK;

	for (int n = 1; n < (int)ARRAY_SIZE(funcs); n++) {
		char name[16];

		snprintf(name, sizeof(name), "%d", n);
		funcs[n] = (struct jit_code){ .name = name, .since = 10 * n };
		funcs[n].start = rand_r(&seed) % 448;
		funcs[n].size = 1 + rand_r(&seed) % (n % 8 ? 8 : 64);
		if (perf_map__add(&map, &funcs[n]))
			ret = TEST_FAIL;
	}

	history = jit_history__new(&map);
	for (int n = 1; history && n < (int)ARRAY_SIZE(funcs); n++) {
		u64 start = funcs[n].start, end = start + funcs[n].size;

		for (int now = n; now < (int)ARRAY_SIZE(funcs); now++) {
			u64 addr = start + rand_r(&seed) % funcs[n].size;
			struct symbol *past = jit_history__find(history, addr, 10 * now + now % 10);

			if (now > n && funcs[now].start < end &&
			    funcs[now].start + funcs[now].size > start)
				break;
			if (atoi(past ? past->name : perf_map__find(&map, addr)->name) != n) {
				pr_debug("FAILED: function %d at step %d\n", n, now);
				ret = TEST_FAIL;
			}
		}
	}
	if (!history)
		ret = TEST_FAIL;
	jit_history__delete(history);
	perf_map__exit(&map);
	return ret;
}

static struct test_case tests__perf_map[] = {
	TEST_CASE("Text as runtimes write it", perf_map_text),
	TEST_CASE("The later function wins", perf_map_later_wins),
	TEST_CASE("Each function at its time", perf_map_by_time),
	{ .name = NULL, }
};

struct test_suite suite__perf_map = {
	.desc = "JIT perf map",
	.test_cases = tests__perf_map,
};
