// SPDX-License-Identifier: GPL-2.0
/* Find a frame by what the code goes on to take off the stack. */
#include "code/ahead.h"

#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/hash.h>
#include <linux/kernel.h>

#include "code/callee.h"

/* In instructions: the limit of a walk, and how far it goes on to confirm a frame. */
#define WALK_STEPS	6000
#define CONFIRM_STEPS	100
#define PATHS_MAX	256
#define SEEN_BITS	11
#define SEEN_MAX	(3 << (SEEN_BITS - 2))

/**
 * struct path - One way through the code.
 * @addr: Its next instruction.
 * @doubts: The calls on it that might not return.
 * @has_called: It has passed a call that needs an aligned stack.
 * @uses_kept: It has used what a kept register held at the origin, and not just saved it.
 * @has_loaded: It has loaded a kept register from the stack since the last call or branch.
 * @in_epilogue: It has popped a kept register since the last call or branch.
 * @sp_reloaded: It has set the stack pointer from another register.
 * @state: The machine.
 */
struct path {
	u64 addr;
	unsigned int doubts;
	bool has_called, uses_kept, has_loaded, in_epilogue, sp_reloaded;
	struct code_state state;
};

/**
 * struct walk - The paths from one place.
 * @ahead: The outcome so far.
 * @callees: The code.
 * @steps: How many more instructions may be read.
 * @sp_varies: Two paths came to one place with different stack pointers.
 * @sp_matters: The frame counts on the stack pointer's having been followed.
 * @nr_paths: The length of @paths.
 * @nr_seen: The entries of @seen that are in use.
 * @seen_addrs: A hash table of the calls, jumps and branches that were passed.
 * @seen: How each was first reached.
 * @paths: Those that are yet to be followed.
 */
struct walk {
	struct code_ahead *ahead;
	struct code_callees *callees;
	long steps;
	bool sp_varies, sp_matters;
	unsigned int nr_paths, nr_seen;
	u32 seen_addrs[1 << SEEN_BITS];
	struct visit {
		struct code_value sp;
		unsigned int doubts;
	} seen[1 << SEEN_BITS];
	struct path paths[PATHS_MAX];
};

/* Returns false if another path has been here. */
static bool walk__visit(struct walk *walk, const struct path *path)
{
	u32 key = path->addr - walk->callees->text->addr + 1, i = hash_32(key, SEEN_BITS);
	struct code_value sp = code_state__sp(&path->state);

	for (; walk->seen_addrs[i]; i = (i + 1) % ARRAY_SIZE(walk->seen)) {
		if (walk->seen_addrs[i] != key)
			continue;

		/* Against a path that is beyond doubt, the doubtful one is wrong. */
		if (code_value__differs(sp, walk->seen[i].sp) &&
		    (walk->seen[i].doubts || !path->doubts))
			walk->sp_varies = true;
		return false;
	}
	if (walk->nr_seen == SEEN_MAX) {
		walk->ahead->gave_up = true;
		return false;
	}

	walk->nr_seen++;
	walk->seen_addrs[i] = key;
	walk->seen[i] = (struct visit){ sp, path->doubts };
	return true;
}

static struct path *walk__fork(struct walk *walk, const struct path *path, u64 addr)
{
	struct path *copy = &walk->paths[walk->nr_paths];

	if (walk->nr_paths == PATHS_MAX) {
		walk->ahead->gave_up = true;
		return NULL;
	}

	walk->nr_paths++;
	*copy = *path;
	copy->addr = addr;
	return copy;
}

/* Take the newest of the paths with the fewest doubts. */
static bool walk__next(struct walk *walk, struct path *path)
{
	unsigned int best = 0;

	if (!walk->nr_paths)
		return false;

	for (unsigned int i = 1; i < walk->nr_paths; i++) {
		if (walk->paths[i].doubts <= walk->paths[best].doubts)
			best = i;
	}
	*path = walk->paths[best];
	walk->paths[best] = walk->paths[--walk->nr_paths];
	return !walk->ahead->is_certain || !path->doubts;
}

static bool frames_disagree(const struct code_frame *a, const struct code_frame *b)
{
	return a->cfa_reg == b->cfa_reg && a->indirect == b->indirect &&
	       (a->cfa_offset != b->cfa_offset || a->cfa_addend != b->cfa_addend);
}

static void walk__exit(struct walk *walk, const struct path *path)
{
	struct code_ahead *ahead = walk->ahead;
	struct code_frame frame;

	if (!code_frame__of_exit(&frame, &path->state))
		return;

	if (ahead->found) {
		ahead->disagrees |= frames_disagree(&frame, &ahead->frame);
		return;
	}
	ahead->frame = frame;
	ahead->found = true;
	ahead->is_certain = !path->doubts;
	walk->sp_matters = !path->sp_reloaded;
	walk->steps = min_t(long, walk->steps, CONFIRM_STEPS);
}

/* Judge the origin as a function's start, by the state at a first call or indirect jump. */
static enum code_start start_by(const struct code_state *state, bool is_call)
{
	const struct code_isa *isa = state->isa;
	struct code_value sp = code_state__sp(state);
	bool is_moved = sp.base == BASE_MOVED;

	if (!is_moved && (!code_value__is_near(sp, CODE_VALUE(isa->sp, 0)) || sp.offset > 0))
		return START_IMPOSSIBLE;

	for (int i = isa->link_register ? CODE_KEPT_RA : CODE_KEPT_FP; i < isa->nr_kept; i++) {
		u8 reg = isa->kept[i];
		const struct code_cell *cell = code_state__saved(state, reg);
		bool is_lost = (is_call && reg == isa->ra) ||
			       !code_value__equal(state->regs[reg], CODE_VALUE(reg, 0));

		/* Above the origin's stack pointer lies the caller's frame. */
		if (cell ? cell->addr.base == isa->sp && cell->addr.offset >= 0 : is_lost)
			return START_IMPOSSIBLE;
	}

	if (!is_call)
		return state->nr_cells ? START_LIKELY : START_POSSIBLE;
	if (is_moved)
		return state->nr_cells ? START_LIKELY : START_IMPOSSIBLE;
	return (sp.offset - code_isa__pushed(isa)) % CODE_CALL_ALIGN ? START_IMPOSSIBLE :
								       START_LIKELY;
}

static void walk__judge_start(struct walk *walk, const struct path *path, bool is_call)
{
	struct code_value sp = code_state__sp(&path->state);
	struct code_ahead *ahead = walk->ahead;

	if (path->has_called)
		return;

	ahead->start = max(ahead->start, start_by(&path->state, is_call));
	if (path->uses_kept)
		ahead->start = START_IMPOSSIBLE;

	if (is_call && !ahead->has_call &&
	    code_value__is_near(sp, CODE_VALUE(path->state.isa->sp, 0))) {
		ahead->has_call = true;
		ahead->call_offset = sp.offset;
	}
}

/* Returns whether to go on with @path at once. */
static bool walk__call(struct walk *walk, struct path *path, const struct code_effect *effect)
{
	struct code_call call = code_callees__judge(walk->callees, path->addr, effect);

	if (!call.is_leaf || path->state.isa->link_register) {
		walk__judge_start(walk, path, /*is_call=*/true);
		path->has_called = true;
	}
	if (call.fate == CALL_NEVER_RETURNS)
		return false;

	code_state__call(&path->state, call.pops);
	if (call.fate == CALL_RETURNS)
		return true;

	path->doubts++;
	walk__fork(walk, path, path->addr + effect->len);
	return false;
}

static bool is_kept(const struct code_isa *isa, u8 reg)
{
	return memchr(isa->kept, reg, isa->nr_kept);
}

static void path__step(struct path *path, const struct code_effect *effect)
{
	const struct code_isa *isa = path->state.isa;
	bool pops_kept = false;

	for (int i = 0; i < effect->nr_moves; i++) {
		const struct code_move *move = &effect->moves[i];

		if (move->src != isa->ra && is_kept(isa, move->src))
			path->uses_kept |= code_value__equal(path->state.regs[move->src],
							     CODE_VALUE(move->src, 0));
		if (move->kind == MOVE_LOAD && move->src == isa->sp)
			pops_kept |= is_kept(isa, move->reg);
		if (move->kind != MOVE_STORE && move->kind != MOVE_COMPARE &&
		    move->reg == isa->sp) {
			path->sp_reloaded |= move->src != isa->sp || move->kind == MOVE_LOAD;
			path->in_epilogue |= pops_kept ||
					     (isa->link_register && path->has_loaded);
			path->state.has_popped |= pops_kept || path->has_loaded;
		}
	}
	path->has_loaded |= pops_kept;
	code_state__step(&path->state, effect, path->addr);
}

/* A switch may follow a pop too, but only an epilogue leaves all the kept registers restored. */
static bool path__is_at_tail_call(const struct path *path)
{
	const struct code_isa *isa = path->state.isa;

	for (int i = isa->link_register ? CODE_KEPT_RA : CODE_KEPT_FP; i < isa->nr_kept; i++) {
		struct code_value value = path->state.regs[isa->kept[i]];

		if (value.offset || (!value.loaded && value.base != isa->kept[i]))
			return false;
	}
	return path->in_epilogue && (!isa->link_register || path->state.regs[isa->ra].loaded);
}

/* Act on an instruction that changes the flow. Returns whether @path goes on. */
static bool walk__turn(struct walk *walk, struct path *path, const struct code_effect *effect)
{
	const struct code_text *text = walk->callees->text;
	struct path *taken;

	if (effect->flow == FLOW_RETURN || effect->flow == FLOW_TAIL_CALL ||
	    (effect->flow == FLOW_INDIRECT && path__is_at_tail_call(path))) {
		walk__exit(walk, path);
		return false;
	}
	if (effect->flow == FLOW_INDIRECT)
		walk__judge_start(walk, path, /*is_call=*/false);
	if (effect->flow == FLOW_INDIRECT || effect->flow == FLOW_STOP || !walk__visit(walk, path))
		return false;

	path->has_loaded = false;
	path->in_epilogue = false;
	if (effect->flow == FLOW_CALL)
		return walk__call(walk, path, effect);

	if (text->isa->stub_slot(text, effect->target)) {
		walk__exit(walk, path);
	} else {
		taken = walk__fork(walk, path, effect->target);
		if (taken)
			taken->sp_reloaded |= code_state__branch(&taken->state, effect, true);
	}
	path->sp_reloaded |= code_state__branch(&path->state, effect, false);
	return effect->flow != FLOW_JUMP;
}

void code_ahead__read(struct code_ahead *ahead, struct code_callees *callees, u64 addr,
		      long *budget)
{
	struct walk *walk = malloc(sizeof(*walk));
	struct path path = { .addr = addr };
	struct code_effect effect;

	memset(ahead, 0, sizeof(*ahead));
	if (!walk)
		return;

	memset(walk, 0, offsetof(struct walk, seen));
	walk->ahead = ahead;
	walk->callees = callees;
	walk->steps = min_t(long, *budget, WALK_STEPS);
	code_state__init(&path.state, callees->text->isa);

	for (; walk->steps > 0; walk->steps--) {
		--*budget;
		code_text__decode(callees->text, path.addr, &effect);
		path__step(&path, &effect);

		if (code_effect__is_plain(&effect) || walk__turn(walk, &path, &effect))
			path.addr += effect.len;
		else if (!walk__next(walk, &path))
			break;
	}

	ahead->gave_up |= walk->steps <= 0;
	ahead->disagrees |= walk->sp_varies && walk->sp_matters;
	ahead->found &= !ahead->disagrees;
	free(walk);
}
