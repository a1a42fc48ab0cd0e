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

/*
 * The callers of a rival are followed up for this many frames, and this many calls
 * in all. Few chains of other sizes that are longer add up to the same.
 */
#define SEARCH_FRAMES_MAX	4
#define SEARCH_CALLS_MAX	256

/**
 * struct search - The search for the rivals of one site.
 * @join: The joiner.
 * @graph: The program.
 * @site: The site, which has had one caller.
 * @calls_left: How many more calls may be looked at, above its own callers.
 */
struct search {
	const struct callchain_join *join;
	const struct join_graph *graph;
	const struct join_site *site;
	unsigned int calls_left;
};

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

/* As the graph's describe(), with a size from samples where the code does not tell it. */
static bool search__describe(const struct search *search, u64 addr, u64 ra,
			     struct join_caller *caller)
{
	const struct join_func *func = u64_map__find(&search->join->funcs, addr);

	if (!search->graph->describe(search->graph, addr, ra, caller))
		return false;

	for (unsigned int i = 0; func && !caller->size && i < func->nr; i++) {
		if (func->ras[i] == ra)
			caller->size = func->sizes[i];
	}
	return true;
}

/* List the calls of @addr in the code and in samples. Returns over CALLS_MAX if too many. */
static unsigned int search__list_calls(const struct search *search, u64 addr, u64 ra,
				       u64 ras[LIST_MAX])
{
	const struct join_func *func = u64_map__find(&search->join->funcs, addr);
	unsigned int nr = search->graph->other_calls(search->graph, addr, ra, ras, CALLS_MAX);

	for (unsigned int i = 0; func && i < func->nr && nr <= CALLS_MAX; i++) {
		if (!has_address(ras, nr, func->ras[i]))
			ras[nr++] = func->ras[i];
	}
	return nr;
}

/* Has any sample of the thread shown @func with its frame at @cfa? */
static bool search__is_seen(const struct search *search, u64 func, u64 cfa)
{
	return u64_map__find(&search->join->sites, join_site__key(search->site->thread, func, cfa));
}

/* Is the frame that samples show at @cfa, above the site, called through a pointer? */
static bool search__has_pointer_call_at(const struct search *search, u64 cfa)
{
	const struct join_site *above = search->site;

	while (above->cfa < cfa && above->nr && above->runs->caller->cfa > above->cfa)
		above = above->runs->caller;

	return above->cfa == cfa && above->nr &&
	       !search->graph->is_direct(search->graph, above->runs->return_address);
}

/*
 * May @func have its frame at @cfa? It may if a chain of at most @nr_frames calls
 * leads down to it, there, from a frame that samples have shown.
 */
static bool search__may_lie_at(struct search *search, u64 func, u64 cfa, unsigned int nr_frames)
{
	bool has_direct_call = false;
	u64 ras[LIST_MAX];
	unsigned int nr;

	if (search__is_seen(search, func, cfa))
		return true;
	if (!nr_frames)
		return false;

	nr = min_t(unsigned int, search__list_calls(search, func, /*ra=*/0, ras), CALLS_MAX);
	for (unsigned int i = 0; i < nr && search->calls_left; i++) {
		struct join_caller caller;

		search->calls_left--;
		has_direct_call |= search->graph->is_direct(search->graph, ras[i]);
		if (search__describe(search, func, ras[i], &caller) && caller.size &&
		    search__may_lie_at(search, caller.func, cfa + caller.size, nr_frames - 1))
			return true;
	}

	/* A function that nothing calls by name is called through a pointer. */
	return !has_direct_call && search__has_pointer_call_at(search, cfa);
}

/* What kind of rival is the call before @ra to the one that samples show? */
static enum join_rivals search__judge_call(struct search *search, u64 ra)
{
	const struct join_site *site = search->site, *seen = site->runs->caller;
	struct join_caller other;
	bool is_same_size, fits;
	u64 cfa;

	if (ra == site->runs->return_address || !search__describe(search, site->func, ra, &other))
		return JOIN_RIVALS_NONE;
	if (other.func == seen->func)
		return JOIN_RIVALS_PRESENT;

	/* A frame of unknown size may be of any, such as the caller's. */
	cfa = other.size ? site->cfa + other.size : seen->cfa;
	is_same_size = cfa == seen->cfa;
	if (!is_same_size && search__is_seen(search, other.func, cfa))
		return JOIN_RIVALS_PRESENT;

	/* The function's call of itself is no other way into it. */
	if (!is_same_size && other.func == site->func)
		return JOIN_RIVALS_NONE;

	fits = search__may_lie_at(search, other.func, cfa, SEARCH_FRAMES_MAX);
	if (!is_same_size)
		return fits ? JOIN_RIVALS_DETOUR : JOIN_RIVALS_REMOTE;

	/* Whatever called the caller through a pointer, or unseen, may call this one instead. */
	if (fits || search__has_pointer_call_at(search, cfa) ||
	    (!seen->nr && seen->stop == CALLCHAIN_STOP_DUMP_END))
		return JOIN_RIVALS_TWIN;
	return JOIN_RIVALS_LOOKALIKE;
}

/* Describe the call that samples show. Returns false if the process has since unloaded it. */
static bool search__describe_seen(const struct search *search, struct join_caller *caller)
{
	const struct join_run *run = search->site->runs;

	return search__describe(search, search->site->func, run->return_address, caller) &&
	       (!caller->func || !run->caller->cfa || caller->func == run->caller->func);
}

static enum join_rivals search__run(struct search *search)
{
	const struct join_site *site = search->site;
	u64 ras[LIST_MAX], seen = site->runs->return_address;
	enum join_rivals rivals = JOIN_RIVALS_NONE;
	struct join_caller caller;
	unsigned int nr;

	nr = search__list_calls(search, site->func, seen, ras);
	if (nr > CALLS_MAX || !search__describe_seen(search, &caller))
		return JOIN_RIVALS_TWIN;

	for (unsigned int i = 0; i < nr && !(rivals & JOIN_RIVALS_TWIN); i++)
		rivals |= search__judge_call(search, ras[i]);

	if (caller.is_in_other_file || !search->graph->is_direct(search->graph, seen))
		return rivals | JOIN_RIVALS_REMOTE;

	/* The ways into a recursion that do not lead here are no rivals to the calls within it. */
	if (rivals == JOIN_RIVALS_REMOTE && site->runs->caller->func == site->func)
		return JOIN_RIVALS_NONE;
	return rivals;
}

enum join_rivals join_site__rivals(struct join_site *site, const struct callchain_join *join,
				   const struct join_graph *graph)
{
	u32 now = site->thread->timeline.now;

	if (site->several_callers)
		return JOIN_RIVALS_SEEN;

	/* Later samples show more calls, so look again whenever their number has doubled. */
	if (site->rivals_time <= now / 2) {
		struct search search = { join, graph, site, SEARCH_CALLS_MAX };

		site->rivals = search__run(&search);
		site->rivals_time = now;
	}
	return site->rivals;
}
