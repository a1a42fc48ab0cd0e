// SPDX-License-Identifier: GPL-2.0
/*
 * That samples show only one caller at a site proves little: a caller whose work
 * is all far down the stack is never seen. So look for others in the program's
 * code, and among the callers that the function has had at other sites.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "stitch/join-internal.h"

/* Among more calls than this, one is sure to be from a frame of any common size. */
#define CALLS_MAX	64
#define LIST_MAX	(CALLS_MAX + 1)

static bool has_address(const u64 *addrs, unsigned int nr, u64 addr)
{
	for (unsigned int i = 0; i < nr; i++) {
		if (addrs[i] == addr)
			return true;
	}
	return false;
}

int callchain_join__see_call(struct callchain_join *join, const struct join_site *site,
			     const struct join_run *run)
{
	struct join_func *func = u64_map__find(&join->funcs, site->func);

	if (!func) {
		func = zalloc(sizeof(*func));
		if (!func || u64_map__set(&join->funcs, site->func, func)) {
			free(func);
			return -ENOMEM;
		}
		join->bytes += JOIN_FUNC_BYTES;
	}

	if (func->nr == ARRAY_SIZE(func->ras) ||
	    has_address(func->ras, func->nr, run->return_address))
		return 0;

	func->sizes[func->nr] = run->caller->cfa > site->cfa ? run->caller->cfa - site->cfa : 0;
	func->ras[func->nr++] = run->return_address;
	return 0;
}

/* As @graph->describe(), with a size from samples where the code does not tell it. */
static bool describe_call(const struct callchain_join *join, const struct join_graph *graph,
			  u64 addr, u64 ra, struct join_caller *caller)
{
	const struct join_func *func = u64_map__find(&join->funcs, addr);

	if (!graph->describe(graph, addr, ra, caller))
		return false;

	for (unsigned int i = 0; func && !caller->size && i < func->nr; i++) {
		if (func->ras[i] == ra)
			caller->size = func->sizes[i];
	}
	return true;
}

/* List the calls of @addr in the code and in samples. Returns over CALLS_MAX if too many. */
static unsigned int list_calls(const struct callchain_join *join, const struct join_graph *graph,
			       u64 addr, u64 ra, u64 ras[LIST_MAX])
{
	const struct join_func *func = u64_map__find(&join->funcs, addr);
	unsigned int nr = graph->other_calls(graph, addr, ra, ras, CALLS_MAX);

	for (unsigned int i = 0; func && i < func->nr && nr <= CALLS_MAX; i++) {
		if (!has_address(ras, nr, func->ras[i]))
			ras[nr++] = func->ras[i];
	}
	return nr;
}

/* Have samples shown @caller at the place from which its call would lead to @site's? */
static bool join_site__has_above(const struct join_site *site, const struct callchain_join *join,
				 const struct join_caller *caller)
{
	return u64_map__find(&join->sites,
			     join_site__key(site->thread, caller->func, site->cfa + caller->size));
}

/* May the function @twin be called where @site is, and so take its place? */
static bool join_site__may_yield_to(const struct join_site *site, const struct callchain_join *join,
				    const struct join_graph *graph, u64 twin)
{
	u64 ras[LIST_MAX];
	unsigned int nr;

	if (!site->nr || site->several_callers ||
	    !graph->is_direct(graph, site->runs->return_address))
		return true;

	nr = list_calls(join, graph, twin, /*ra=*/0, ras);
	if (nr > CALLS_MAX)
		return true;

	for (unsigned int i = 0; i < nr; i++) {
		struct join_caller caller;

		if (describe_call(join, graph, twin, ras[i], &caller) &&
		    (!caller.size || site->cfa + caller.size == site->runs->caller->cfa ||
		     join_site__has_above(site, join, &caller)))
			return true;
	}
	return false;
}

/* What kind of rival is the call before @ra to the one that samples show? */
static enum join_rivals join_site__judge_call(const struct join_site *site,
					      const struct callchain_join *join,
					      const struct join_graph *graph, u64 ra)
{
	const struct join_site *seen = site->runs->caller;
	struct join_caller other;

	if (ra == site->runs->return_address ||
	    !describe_call(join, graph, site->func, ra, &other))
		return JOIN_RIVALS_NONE;

	if (other.func == seen->func)
		return JOIN_RIVALS_PRESENT;
	if (!other.size || site->cfa + other.size == seen->cfa) {
		if (join_site__has_above(site, join, &other) ||
		    join_site__may_yield_to(seen, join, graph, other.func))
			return JOIN_RIVALS_TWIN;
		return JOIN_RIVALS_LOOKALIKE;
	}
	if (join_site__has_above(site, join, &other))
		return JOIN_RIVALS_PRESENT;

	/* The function's call of itself is no other way into it. */
	if (other.func == site->func)
		return JOIN_RIVALS_NONE;
	return JOIN_RIVALS_REMOTE;
}

static enum join_rivals join_site__find_rivals(const struct join_site *site,
					       const struct callchain_join *join,
					       const struct join_graph *graph)
{
	u64 ras[LIST_MAX], seen = site->runs->return_address;
	enum join_rivals worst = JOIN_RIVALS_NONE;
	unsigned int nr, nr_remote = 0;

	nr = list_calls(join, graph, site->func, seen, ras);
	if (nr > CALLS_MAX)
		return JOIN_RIVALS_TWIN;

	for (unsigned int i = 0; i < nr && worst != JOIN_RIVALS_TWIN; i++) {
		enum join_rivals kind = join_site__judge_call(site, join, graph, ras[i]);

		if (kind == JOIN_RIVALS_REMOTE)
			nr_remote++;
		worst = max(worst, kind);
	}

	/* Every recursion has one way in, which is no rival to the calls within it. */
	if (worst == JOIN_RIVALS_REMOTE && nr_remote == 1 && site->runs->caller->func == site->func)
		return JOIN_RIVALS_NONE;
	if (worst == JOIN_RIVALS_NONE && !graph->is_direct(graph, seen))
		return JOIN_RIVALS_REMOTE;
	return worst;
}

enum join_rivals join_site__rivals(struct join_site *site, const struct callchain_join *join,
				   const struct join_graph *graph)
{
	u32 now = site->thread->timeline.now;

	if (site->several_callers)
		return JOIN_RIVALS_SEEN;

	/* Later samples show more calls, so look again whenever their number has doubled. */
	if (site->rivals_time <= now / 2) {
		site->rivals = join_site__find_rivals(site, join, graph);
		site->rivals_time = now;
	}
	return site->rivals;
}
