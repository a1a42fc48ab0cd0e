// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "profile/compare.h"
#include "profile/frames.h"
#include "profile/names.h"
#include "profile/profile.h"
#include "strbuf.h"
#include "tests.h"

#define NR_FUNCTIONS	12
#define MAX_DEPTH	9

static int test__short_names(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* A short name of NULL is the name itself. */
	static const char * const cases[][2] = {
		{ "main" },
		{ "std::vector<int, std::allocator<int> >::size() const", "std::vector::size" },
		{ "std::pair<int, int>* ns::make<int>(int (*)(), f<void ()>)", "ns::make" },
		{ "(anonymous namespace)::f(int) [clone .cold]", "f" },
		{ "f(int)::{lambda(char)#1}::operator()(char) const", "f::{lambda#1}::operator()" },
		{ "bool std::operator< <char>(S<char> const&)", "std::operator<" },
		{ "S<&T::operator> >::operator<<(int)", "S::operator<<" },
		{ "S<(1>2)>::operator->() const", "S::operator->" },
		{ "A<int>::operator+=(int)", "A::operator+=" },
		{ "operator new[](unsigned long)@plt", "operator new[]@plt" },
		{ "name[abi:cxx11]()", "name" },
		{ "non-virtual thunk to A::f()", "non-virtual thunk to A::f" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "<alloc::vec::Vec<T> as core::ops::Drop>::drop", "alloc::vec::Vec::drop" },
		{ "core::ptr::drop_in_place::<fn() -> u8>", "core::ptr::drop_in_place" },
		{ "github.com/a/b.(*Map[go.shape.int]).Get", "b.(*Map).Get" },
		{ "void java.util.HashMap.put(java.lang.Object)", "java.util.HashMap.put" },
		{ "Ljava/lang/String;::<init>" },
		{ "py::<module>:/usr/lib/a.py" },
		{ "JS:*parse /srv/app.js:10:3" },
		{ "[libc.so.6]" },
		{ "libz.so.1+0x3c40" },
		{ "unbalanced<int" },
	};
	struct strbuf name = STRBUF_INIT;
	int ret = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (name__shorten(cases[i][0], &name) ||
		    strcmp(name.buf, cases[i][1] ?: cases[i][0])) {
			pr_debug("%s became %s\n", cases[i][0], name.buf);
			ret = TEST_FAIL;
		}
	}
	strbuf_release(&name);
	return ret;
}

static bool is_subsequence(const char *part, const char *whole)
{
	for (; *whole; whole++)
		part += *part == *whole;
	return !*part;
}

/* Whatever a name holds, shortening only leaves characters out, and never all. */
static int test__any_name(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const pieces[] = {
		"<", ">", "(", ")", "[", "]", "::", " ", "a", "operator", " as ", "->", ".", "/",
		" const", "@", ".isra.1", " [clone .",
	};
	struct strbuf name = STRBUF_INIT, brief = STRBUF_INIT;
	unsigned int seed = 1;
	bool ok = true;

	for (int i = 0; ok && i < 50000; i++) {
		strbuf_release(&name);
		for (int left = 1 + rand_r(&seed) % 10; ok && left; left--)
			ok = !strbuf_addstr(&name, pieces[rand_r(&seed) % ARRAY_SIZE(pieces)]);

		ok = ok && !name__shorten(name.buf, &brief) && brief.len &&
		     is_subsequence(brief.buf, name.buf) && name__without_clones(name.buf) &&
		     name__without_clones(name.buf) <= name.len;
		if (!ok)
			pr_debug("%s became %s\n", name.buf, brief.buf);
	}
	strbuf_release(&name);
	strbuf_release(&brief);
	return ok ? TEST_OK : TEST_FAIL;
}

static int test__clones(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const cases[][2] = {
		{ "f.isra.0", "f" },
		{ "f.constprop.2.part.0.cold", "f" },
		{ "f.llvm.1234567", "f" },
		{ "A::f(int) [clone .isra.0] [clone .cold]", "A::f(int)" },
		{ "main.part", "main.part" },
		{ "main.isra.func1", "main.isra.func1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		size_t len = name__without_clones(cases[i][0]);

		TEST_ASSERT_VAL(cases[i][0], len == strlen(cases[i][1]));
	}
	return TEST_OK;
}

/* Add a sample with a random stack, in which functions recur; and count it in @wanted. */
static int add_random_sample(struct profile *profile, struct function_change *wanted,
			     unsigned int *seed)
{
	u32 side = rand_r(seed) % 2, cost = 1 + rand_r(seed) % 1000, on_stack = 0;
	struct profile_entry entry = { .event = side };
	int frame = 0, node = 0, index;

	for (int depth = 1 + rand_r(seed) % MAX_DEPTH; depth; depth--) {
		frame = rand_r(seed) % NR_FUNCTIONS;
		on_stack |= 1U << frame;
		node = profile__add_child(profile, node, frame);
		if (node < 0)
			return node;
	}
	entry.node = node;
	index = intern_table__add(&profile->entries, &entry);
	if (index < 0)
		return index;
	profile__entry(profile, index)->period += cost;

	wanted[frame].self.cost[side] += cost;
	for (int i = 0; i < NR_FUNCTIONS; i++)
		wanted[i].inclusive.cost[side] += on_stack & 1U << i ? cost : 0;
	return 0;
}

static int fill_profile(struct profile *profile, struct function_change *wanted)
{
	unsigned int seed = 2;

	for (u32 side = BEFORE; side <= AFTER; side++) {
		const struct profile_event event = { .recording = side };

		TEST_ASSERT_VAL("event", intern_table__add(&profile->events, &event) == (int)side);
	}
	for (int i = 0; i < NR_FUNCTIONS; i++) {
		const char name[] = { 'a' + i, 0 };

		TEST_ASSERT_VAL("frame",
				profile__add_stand_in(profile, name, FUNCTION_USER, "") == i);
	}
	for (int i = 0; i < 20000; i++)
		TEST_ASSERT_VAL("sample", !add_random_sample(profile, wanted, &seed));
	return TEST_OK;
}

static int check_comparison(struct comparison *comparison, const struct function_change *wanted)
{
	s64 last = INT64_MAX;

	comparison__sort(comparison, /*inclusive=*/false);
	for (int i = 0; i < NR_FUNCTIONS; i++) {
		const struct function_change *got = &comparison->functions[i];
		const struct function_change *own = &wanted[got->function];

		for (int side = BEFORE; side <= AFTER; side++) {
			TEST_ASSERT_VAL("self", got->self.cost[side] == own->self.cost[side]);
			TEST_ASSERT_VAL("inclusive",
					got->inclusive.cost[side] == own->inclusive.cost[side]);
		}
		TEST_ASSERT_VAL("order", llabs(change__delta(&got->self)) <= last);
		last = llabs(change__delta(&got->self));
	}
	return TEST_OK;
}

static int test__costs(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct function_change wanted[NR_FUNCTIONS] = {};
	struct comparison comparison = {};
	struct profile profile;
	int err;

	err = profile__init(&profile, &(struct profile_opts){}) ?: fill_profile(&profile, wanted) ?:
	      comparison__init(&comparison, &profile) ?: check_comparison(&comparison, wanted);
	comparison__exit(&comparison);
	profile__exit(&profile);
	return err ? TEST_FAIL : TEST_OK;
}

static struct test_case tests__profile[] = {
	TEST_CASE("Short names", short_names),
	TEST_CASE("Any name can be shortened", any_name),
	TEST_CASE("Copies of a function have one name", clones),
	TEST_CASE("Costs of random stacks", costs),
	{ .name = NULL, }
};

struct test_suite suite__profile = {
	.desc = "Profiles of summed stacks",
	.test_cases = tests__profile,
};
