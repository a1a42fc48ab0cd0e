// SPDX-License-Identifier: GPL-2.0
/*
 * The tables of hand-written assembly often lie. A wrong rule finds some word on
 * the stack: a zero, or a return address that an earlier call left there. So ask
 * the code whether each caller is possible, and whether each root is one.
 */
#include "unwind-cfi/check.h"

#include <elf.h>

#include "code/call-site.h"
#include "code/calls.h"
#include "code/flow.h"
#include "code/root.h"
#include "dso-image.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "unwind-cfi/rule.h"
#include "unwind-cfi/source-tables.h"
#include "unwind-cfi/stride.h"

/* In place of a callee in a cache key. No function starts there. */
#define KEY_LEAF	1
#define KEY_ZERO	2

static bool says_frameless(const struct code *code, const struct cfi_lookup *at)
{
	return at->func && at->rule->from_entry && cfi_rule__is_frameless(at->rule, code->arch);
}

/* The commonest lie is an entry that describes none of its function's frame. */
static void check_frameless(const struct code *code, struct cfi_lookup *at, u64 ip)
{
	struct cfi_lookup second;

	if (!code__opens_frame(code, at->func, ip) || code__lookup(code, at->func).rule != at->rule)
		return;

	second = maps__cfi_second_opinion(code->maps, code->arch, ip);
	if (second.rule && !cfi_rule__is_frameless(second.rule, code->arch)) {
		second.func = at->func;
		*at = second;
	}
}

static void check_rule(const struct code *code, struct cfi_lookup *at, u64 ip)
{
	if (at->rule && at->rule->root) {
		/* Assembly also leaves the return address undefined where it is awkward. */
		if (at->exact || !code__comes_to_return(code, ip))
			at->stop = CALLCHAIN_STOP_ROOT;
		else
			*at = maps__cfi_second_opinion(code->maps, code->arch, ip);
	} else if (!cfi_lookup__has_table(at) && code__is_entry(code, ip)) {
		at->stop = CALLCHAIN_STOP_ROOT;
	} else if (says_frameless(code, at)) {
		check_frameless(code, at, ip);
	}
}

/* musl's clone() has no rules, or in its debug file ones that suit the calling thread. */
static bool may_start_threads(const struct code *code, const struct cfi_lookup *at)
{
	return !cfi_lookup__has_table(at) || !cfi_rule__slot(at->rule, code->arch->ra) ||
	       (at->rule->nr_saved == 1 && at->rule->cfa_offset <= code->arch->word);
}

/* A search for a few bytes settles most tail calls, without parsing or decoding anything. */
static bool is_plain_tail_call(struct dso *dso, const struct dso_image *image, u64 from, u64 to)
{
	return image->e_machine != EM_AARCH64 &&
	       x86__seems_to_jump(image, from, dso__cfi_next_entry(dso, from), to);
}

static struct cfi_frame judge_caller(const struct code *code, u64 ra, u64 callee)
{
	struct map *map = maps__find(code->maps, ra - 1);
	struct dso *dso = map ? map__dso(map) : NULL;
	const struct dso_image *image;
	struct cfi_frame frame;
	enum call_kind call;
	u64 bias, target;

	/* The call is in no cache of the CPU. Fetch it while the rule is being found. */
	image = map ? map__image(map, ra - 1, &bias) : NULL;
	if (image)
		__builtin_prefetch(dso_image__at(image, ra - 1 - bias, 1));

	frame = (struct cfi_frame){ .at = maps__cfi_ask(code->maps, map, code->arch, ra - 1) };
	map__put(map);
	if (frame.at.stop == CALLCHAIN_STOP_BAD_FRAME)
		return frame;

	call = image ? dso_image__call_before(image, ra - bias, &target) : CALL_UNKNOWN;
	if (call == CALL_NONE && !(frame.at.rule && frame.at.rule->signal) &&
	    code__is_planted(code, ra))
		return (struct cfi_frame){
			.at.stop = CALLCHAIN_STOP_ROOT, .possible = true, .planted = true,
		};

	check_rule(code, &frame.at, ra - 1);
	if (call == CALL_INDIRECT && may_start_threads(code, &frame.at) &&
	    code__ends_thread(code, ra))
		frame.at.stop = CALLCHAIN_STOP_ROOT;

	/* Most calls are through a pointer, or straight to the callee. None led to Go's root. */
	frame.possible = call == CALL_INDIRECT || call == CALL_UNKNOWN ||
			 (call == CALL_DIRECT &&
			  (target + bias == callee ||
			   is_plain_tail_call(dso, image, target, callee - bias))) ||
			 (frame.at.exact && frame.at.stop == CALLCHAIN_STOP_ROOT) ||
			 !code__rules_out(code, ra, callee);
	return frame;
}

static struct cfi_frame judge_leaf(const struct code *code, u64 ip)
{
	struct cfi_frame frame = { .at = code__lookup(code, ip) };

	frame.possible = frame.at.stop != CALLCHAIN_STOP_BAD_FRAME;
	if (frame.possible)
		check_rule(code, &frame.at, ip);
	return frame;
}

static inline struct cfi_frame check_cached(const struct code *code, u64 ip, u64 callee)
{
	const struct addr_key key = { maps__code_id(code->maps), ip, callee };
	struct addr_cache *cache = &maps__machine(code->maps)->code_caches.frames;
	const struct cfi_frame *cached = addr_cache__find(cache, &checked_frames, key);
	struct cfi_frame frame;

	if (cached)
		return *cached;

	if (callee == KEY_ZERO)
		frame = (struct cfi_frame){ .possible = code__never_returns(code, ip) };
	else if (callee == KEY_LEAF)
		frame = judge_leaf(code, ip);
	else
		frame = judge_caller(code, ip, callee);

	frame.is_plain = cfi_lookup__is_plain(&frame.at, code->arch);
	/* Code may yet be mapped at a bad address, which changes no code ID. */
	if (frame.at.stop != CALLCHAIN_STOP_BAD_FRAME)
		addr_cache__store(cache, &checked_frames, key, &frame);
	return frame;
}

struct cfi_frame code__check_caller(const struct code *code, u64 ra, u64 callee)
{
	return check_cached(code, ra, callee);
}

struct cfi_frame code__check_leaf(const struct code *code, u64 ip)
{
	struct cfi_frame frame = { .at = code__lookup(code, ip), .possible = true };

	/* Sampled addresses are many, and would push the callers out of the cache. */
	if (cfi_lookup__has_table(&frame.at) && !frame.at.rule->root &&
	    !says_frameless(code, &frame.at))
		return frame;
	return check_cached(code, ip, KEY_LEAF);
}

bool code__check_zero(const struct code *code, u64 func)
{
	return check_cached(code, func, KEY_ZERO).possible;
}
