// SPDX-License-Identifier: GPL-2.0
/*
 * That samples show only one caller at a site proves little: a caller whose work
 * is all far down the stack is never seen. So look for others in the program's
 * code, and among the callers that the function has had at other sites.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "stitch/join-internal.h"

/* Among more calls than this, one is sure to be from a frame of any common size. */
#define CALLS_MAX	64
#define LIST_MAX	(CALLS_MAX + 1)

/* A rival's chain of callers is followed up to this many frames, and for this many calls in all. */
#define SEARCH_FRAMES_MAX	5
#define SEARCH_CALLS_MAX	256

/*
 * A chain that starts with a call through a pointer is a guess, and among the
 * longer ones some always add up by chance. So those have at most this many frames.
 */
#define POINTER_FRAMES_MAX	2

/* The callers of at most this many functions are kept at a time. */
#define KNOWN_CALLERS_MAX	32768

/**
 * struct callers - The frames that call a function.
 * @nr_calls: How many calls there are; over CALLS_MAX if too many to describe.
 * @has_direct_call: One of them names the function.
 * @nr: How many are from a frame of known size.
 * @frames: Those frames.
 */
struct callers {
	unsigned int nr_calls;
	bool has_direct_call;
	unsigned int nr;
	struct join_caller frames[];
};

/**
 * struct search - The search for the rivals of one site.
 * @join: The joiner.
 * @graph: The program.
 * @site: The site.
 * @calls_left: How many more calls may be looked at, above its own callers.
 */
struct search {
	struct callchain_join *join;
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
		func = u64_map__add_zeroed(&join->funcs, site->func, sizeof(*func));
		if (!func)
			return -ENOMEM;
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

/* The site of @func with its frame at @cfa, if any sample of the thread has shown that. */
static struct join_site *search__find(const struct search *search, u64 func, u64 cfa)
{
	u64 key = join_site__key(search->site->thread, func, cfa);

	/* Nearly all of these searches fail, and the filter is small enough to stay in a cache. */
	if (!test_bit(join_key__bit(key), search->join->present))
		return NULL;
	return u64_map__find(&search->join->sites, key);
}

void callchain_join__drop_callers(struct callchain_join *join)
{
	u64_map__free_all(&join->callers);
	join->callers_clock = join->clock;
}

/* Searches from many sites pass through the same functions. Returns NULL if there is no memory. */
static const struct callers *search__callers(const struct search *search, u64 func)
{
	u64 key = u64_map__key(search->site->thread->id, func), ras[LIST_MAX];
	struct callers *callers = u64_map__find(&search->join->callers, key);
	unsigned int nr_calls, nr;

	if (callers)
		return callers;

	nr_calls = search__list_calls(search, func, /*ra=*/0, ras);
	nr = nr_calls > CALLS_MAX ? 0 : nr_calls;
	callers = u64_map__add_zeroed(&search->join->callers, key,
				      sizeof(*callers) + nr * sizeof(*callers->frames));
	if (!callers)
		return NULL;

	callers->nr_calls = nr_calls;
	for (unsigned int i = 0; i < nr; i++) {
		struct join_caller *frame = &callers->frames[callers->nr];

		callers->has_direct_call |= search->graph->is_direct(search->graph, ras[i]);
		if (search__describe(search, func, ras[i], frame) && frame->size)
			callers->nr++;
	}
	return callers;
}

/* The frame that samples show at @cfa, above the site, if they show its caller too. */
static const struct join_site *search__frame_at(const struct search *search, u64 cfa)
{
	const struct join_site *above = search->site;

	while (above->cfa < cfa && above->nr && above->runs->caller->cfa > above->cfa)
		above = above->runs->caller;
	return above->cfa == cfa && above->nr ? above : NULL;
}

/* Is that frame called through a pointer, which might as well lead to @func? */
static bool search__has_pointer_call_at(const struct search *search, u64 cfa, u64 func)
{
	const struct join_site *frame = search__frame_at(search, cfa);
	const struct join_graph *graph = search->graph;

	return frame && !graph->is_direct(graph, frame->runs->return_address) &&
	       graph->same_file(graph, frame->func, func);
}

/*
 * May @func have its frame at @cfa? It may if a chain of calls leads down to it, there,
 * from a frame that samples have shown. With @func, the chain has @nr_frames so far.
 */
static bool search__may_lie_at(struct search *search, u64 func, u64 cfa, unsigned int nr_frames)
{
	const struct callers *callers;

	if (search__find(search, func, cfa))
		return true;
	if (nr_frames == SEARCH_FRAMES_MAX)
		return false;

	callers = search__callers(search, func);
	if (!callers)
		return true;
	if (callers->nr_calls > CALLS_MAX || callers->nr_calls > search->calls_left)
		return false;

	search->calls_left -= callers->nr_calls;
	for (unsigned int i = 0; i < callers->nr; i++) {
		const struct join_caller *caller = &callers->frames[i];

		if (search__may_lie_at(search, caller->func, cfa + caller->size, nr_frames + 1))
			return true;
	}

	/* A function that nothing calls by name is called through a pointer. */
	return !callers->has_direct_call && nr_frames <= POINTER_FRAMES_MAX &&
	       search__has_pointer_call_at(search, cfa, func);
}

/* Do the callers that samples show for @site end, short of a root, within a search's reach? */
static bool join_site__is_cut_above(const struct join_site *site)
{
	for (int i = 1; i < SEARCH_FRAMES_MAX && site->nr; i++)
		site = site->runs->caller;
	return !site->nr && site->stop == CALLCHAIN_STOP_DUMP_END;
}

static bool search__is_seen_call(const struct search *search, u64 ra)
{
	const struct join_site *site = search->site;

	if (site->several_callers)
		return join_site__of_caller(site, search->join, ra);
	return ra == site->runs->return_address;
}

/* What kind of rival is the call before @ra to the first one that samples show? */
static enum join_rivals search__judge_call(struct search *search, u64 ra)
{
	const struct join_site *site = search->site, *seen = site->runs->caller;
	struct join_caller other;
	bool is_same_size, fits;
	u64 cfa;

	if (search__is_seen_call(search, ra) || !search__describe(search, site->func, ra, &other))
		return JOIN_RIVALS_NONE;
	if (other.func == seen->func)
		return JOIN_RIVALS_PRESENT;

	/* A frame of unknown size may be of any, such as the caller's. */
	cfa = other.size ? site->cfa + other.size : seen->cfa;
	is_same_size = cfa == seen->cfa;
	if (!is_same_size && search__find(search, other.func, cfa))
		return JOIN_RIVALS_PRESENT;

	/* The function's call of itself is no other way into it. */
	if (!is_same_size && other.func == site->func)
		return JOIN_RIVALS_NONE;

	fits = search__may_lie_at(search, other.func, cfa, /*nr_frames=*/1);
	if (!is_same_size)
		return fits ? JOIN_RIVALS_DETOUR : JOIN_RIVALS_REMOTE;

	if (fits || search__has_pointer_call_at(search, cfa, other.func))
		return JOIN_RIVALS_TWIN;

	/* Where samples do not show what lies above the caller, anything may. */
	if (join_site__is_cut_above(seen))
		return JOIN_RIVALS_TWIN;
	if (seen->nr && search->graph->calls_pointer(search->graph, seen->runs->caller->func))
		return JOIN_RIVALS_LOOKALIKE;
	return JOIN_RIVALS_REMOTE;
}

/* Is the call that samples show still there? The process may have unloaded it since. */
static bool search__has_code(const struct search *search)
{
	const struct join_run *run = search->site->runs;
	struct join_caller caller;

	return search__describe(search, search->site->func, run->return_address, &caller) &&
	       (!caller.func || !run->caller->cfa || caller.func == run->caller->func);
}

static enum join_rivals search__run(struct search *search)
{
	const struct join_graph *graph = search->graph;
	const struct join_site *site = search->site;
	u64 ras[LIST_MAX], seen = site->runs->return_address;
	enum join_rivals rivals = JOIN_RIVALS_NONE;
	unsigned int nr;

	nr = search__list_calls(search, site->func, seen, ras);
	if (nr > CALLS_MAX || !search__has_code(search))
		return JOIN_RIVALS_TWIN;

	for (unsigned int i = 0; i < nr && !(rivals & JOIN_RIVALS_TWIN); i++)
		rivals |= search__judge_call(search, ras[i]);

	/* What is called through a pointer, or from another file, can be called from anywhere. */
	if (!graph->is_direct(graph, seen) || !graph->same_file(graph, seen - 1, site->func))
		return rivals | JOIN_RIVALS_REMOTE;

	/* The ways into a recursion that do not lead here are no rivals to the calls within it. */
	if (rivals == JOIN_RIVALS_REMOTE && site->runs->caller->func == site->func)
		return JOIN_RIVALS_NONE;
	return rivals;
}

enum join_rivals join_site__unseen_rivals(struct join_site *site, struct callchain_join *join,
					  const struct join_graph *graph)
{
	u32 now = site->thread->timeline.now;

	/* Later samples show more calls, so look again whenever their number has doubled. */
	if (site->rivals_time <= now / 2) {
		struct search search = { join, graph, site, SEARCH_CALLS_MAX };

		/* A new sample may show a new call, or come from new code. */
		if (join->callers_clock != join->clock || join->callers.nr > KNOWN_CALLERS_MAX)
			callchain_join__drop_callers(join);

		site->rivals = search__run(&search);
		site->rivals_time = now;
	}
	return site->rivals;
}

static bool search__find_only_call(const struct search *search, struct join_run *run)
{
	const struct join_graph *graph = search->graph;
	const struct join_site *site = search->site;
	struct join_caller caller;
	u64 ras[LIST_MAX], ra;

	if (search__list_calls(search, site->func, /*ra=*/0, ras) != 1)
		return false;

	/* In a file that is too large to search, this finds the other calls beside that one. */
	ra = ras[0];
	if (search__list_calls(search, site->func, ra, ras) != 1 || !graph->is_direct(graph, ra) ||
	    !graph->same_file(graph, ra - 1, site->func) ||
	    !search__describe(search, site->func, ra, &caller) || !caller.size)
		return false;

	*run = (struct join_run){
		.caller = search__find(search, caller.func, site->cfa + caller.size),
		.return_address = ra,
	};
	return run->caller;
}

bool join_site__find_only_call(struct join_site *site, struct callchain_join *join,
			       const struct join_graph *graph, struct join_run *run)
{
	struct search search = { join, graph, site, SEARCH_CALLS_MAX };
	u32 now = site->thread->timeline.now;

	/* Every sample of a thread may be cut at this one site. */
	if (site->no_call_time == now)
		return false;
	if (search__find_only_call(&search, run))
		return true;

	site->no_call_time = now;
	return false;
}
