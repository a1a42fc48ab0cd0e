// SPDX-License-Identifier: GPL-2.0
/* From the frame at one instruction to those at the instructions after it. */
#include "code/flood.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/list.h>

#include "code/ahead.h"
#include "code/callee.h"
#include "code/xrefs.h"

/* More different frames than this are no function's. It bounds the search for one. */
#define FRAMES_MAX	2048
/* Frames are allocated so many at a time. */
#define FRAMES_STEP	16

/**
 * struct node - A place where paths may meet, or a path that waits.
 * @list: Its entry in a list of struct flood, if it is in one.
 * @addr: The place.
 * @state: What all paths to it agree on.
 */
struct node {
	struct list_head list;
	u64 addr;
	struct code_state state;
};

/**
 * struct flood - The work of code_chart__flood().
 * @chart: The chart.
 * @kind: Where it began.
 * @from_start: What its frames get for that field.
 * @returns: It has come to a return with nothing left on the stack.
 * @failed: Its frames cannot be right, or are not final.
 * @restart: It has found a place where paths meet too late.
 * @first: The lowest address that it has given a frame.
 * @end: The address past the highest.
 * @last_frame: The last frame that it gave.
 * @nodes: An address to its struct node.
 * @todo: The nodes whose state has changed.
 * @waiting: The paths from a call into a place that a jump leads to as well. If
 *	the call does not return, only the jump knows the frame, so it goes first.
 */
struct flood {
	struct code_chart *chart;
	enum flood_kind kind;
	bool from_start, returns, failed, restart;
	u64 first, end;
	unsigned int last_frame;
	struct u64_map nodes;
	struct list_head todo, waiting;
};

/* The number for struct code_byte of @frame; 0 if there is no room. */
static unsigned int flood__intern(struct flood *flood, const struct code_frame *frame)
{
	struct code_chart *chart = flood->chart;

	if (flood->last_frame &&
	    !memcmp(&chart->frames[flood->last_frame - 1], frame, sizeof(*frame)))
		return flood->last_frame;

	for (unsigned int i = chart->nr_frames; i; i--) {
		if (!memcmp(&chart->frames[i - 1], frame, sizeof(*frame)))
			return i;
	}

	if (chart->nr_frames == FRAMES_MAX)
		return 0;
	if (chart->nr_frames % FRAMES_STEP == 0) {
		void *grown = reallocarray(chart->frames, chart->nr_frames + FRAMES_STEP,
					   sizeof(*frame));

		if (!grown)
			return 0;
		chart->frames = grown;
	}
	chart->frames[chart->nr_frames++] = *frame;
	return chart->nr_frames;
}

/* A later visit knows less, and is the one that counts. */
static void flood__record(struct flood *flood, const struct code_state *state, u64 addr, u64 end)
{
	struct code_frame frame;

	if (code_frame__of_state(&frame, state)) {
		frame.from_start = flood->from_start;
		flood->last_frame = flood__intern(flood, &frame);
	} else {
		flood->last_frame = 0;
	}

	end = min(end, flood->chart->high);
	flood->first = min(flood->first, addr);
	flood->end = max(flood->end, end);
	for (; addr < end; addr++) {
		struct code_byte *byte = code_chart__byte(flood->chart, addr);

		if (byte->is_new || !byte->frame) {
			byte->frame = flood->last_frame;
			byte->is_new = true;
		}
	}
}

static struct node *flood__new_node(struct flood *flood, const struct code_state *state, u64 addr,
				    struct list_head *list)
{
	struct node *node = malloc(sizeof(*node));

	if (!node) {
		flood->failed = true;
		return NULL;
	}
	node->addr = addr;
	node->state = *state;
	list_add_tail(&node->list, list);
	return node;
}

/* The frame that an earlier flood has left at @addr, or NULL. */
static const struct code_frame *flood__old_frame(const struct flood *flood, u64 addr)
{
	const struct code_frame *frame = code_chart__frame(flood->chart, addr);

	return frame && !code_chart__byte(flood->chart, addr)->is_new ? frame : NULL;
}

static void flood__arrive(struct flood *flood, const struct code_state *state, u64 addr)
{
	const struct code_frame *old = flood__old_frame(flood, addr);
	struct code_byte *byte;
	struct node *node;

	if (old)
		flood->failed |= code_state__refutes(state, code_frame__cfa(old, state));
	if (old || !code_chart__has(flood->chart, addr))
		return;

	/* Data among the code may have hidden the jump. */
	byte = code_chart__byte(flood->chart, addr);
	flood->restart |= !byte->is_target && byte->is_new;
	byte->is_target = true;

	node = u64_map__find(&flood->nodes, addr);
	if (node) {
		if (code_state__meet(&node->state, state, addr) && list_empty(&node->list))
			list_add_tail(&node->list, &flood->todo);
		return;
	}

	node = flood__new_node(flood, state, addr, &flood->todo);
	if (node && u64_map__set(&flood->nodes, addr, node)) {
		list_del(&node->list);
		free(node);
		flood->failed = true;
	}
}

/* Does the code at @addr belong to another frame than @state, that of the call before it? */
static bool flood__is_unrelated(struct flood *flood, const struct code_state *state, u64 addr)
{
	const struct code_frame *old = flood__old_frame(flood, addr);
	const struct node *node = u64_map__find(&flood->nodes, addr);
	struct code_ahead ahead;

	if (old)
		return code_state__refutes(state, code_frame__cfa(old, state));
	if (node)
		return code_value__differs(code_state__sp(state), code_state__sp(&node->state));

	code_ahead__read(&ahead, flood->chart->callees, addr, &flood->chart->budget);
	return ahead.found && code_state__refutes(state, code_frame__cfa(&ahead.frame, state));
}

/* Cold parts of different functions lie end to end, and many end in a call. */
static bool flood__is_other_part(const struct flood *flood, u64 addr)
{
	const struct code_chart *chart = flood->chart;

	return flood->kind == FLOOD_PART && chart->xrefs &&
	       code_xrefs__jump_to(chart->xrefs, addr, chart->low, chart->high);
}

/* Act on an instruction's flow. Returns whether the next instruction follows it. */
static bool flood__turn(struct flood *flood, struct code_state *state,
			const struct code_effect *effect, u64 addr)
{
	struct code_state taken;
	struct code_call call;

	switch (effect->flow) {
	case FLOW_CALL:
		call = code_callees__judge(flood->chart->callees, addr, effect);
		code_state__call(state, call.pops);
		return call.fate != CALL_NEVER_RETURNS;
	case FLOW_JUMP:
		flood__arrive(flood, state, effect->target);
		return false;
	case FLOW_BRANCH:
	case FLOW_BRANCH_EQUAL:
	case FLOW_BRANCH_UNEQUAL:
		taken = *state;
		code_state__branch(&taken, effect, true);
		flood__arrive(flood, &taken, effect->target);
		code_state__branch(state, effect, false);
		return true;
	case FLOW_RETURN:
		flood->failed |= code_state__refutes(state, code_state__exit_sp(state));
		flood->returns |= code_value__equal(code_state__exit_sp(state),
						    CODE_VALUE(state->isa->sp, 0));
		return false;
	case FLOW_NEXT:
	case FLOW_PADDING:
		return true;
	case FLOW_STOP:
	case FLOW_TAIL_CALL:
	case FLOW_INDIRECT:
	default:
		return false;
	}
}

/* Run from a node to where paths may meet again. */
static void flood__run(struct flood *flood, const struct node *node)
{
	struct code_chart *chart = flood->chart;
	struct code_state state = node->state;
	struct code_effect effect;
	bool after_call = false;
	u64 addr = node->addr;

	do {
		flood->failed |= --chart->budget < 0;
		code_text__decode(chart->callees->text, addr, &effect);
		flood__record(flood, &state, addr, addr + effect.len);
		code_state__step(&state, &effect, addr);
		if (!flood__turn(flood, &state, &effect, addr))
			return;

		addr += effect.len;
		after_call = effect.flow == FLOW_CALL ||
			     (after_call && effect.flow == FLOW_PADDING);
		if (!code_chart__has(chart, addr) ||
		    (after_call && flood__is_other_part(flood, addr)))
			return;
	} while (!code_chart__byte(chart, addr)->is_target && !flood__old_frame(flood, addr));

	if (after_call)
		flood__new_node(flood, &state, addr, &flood->waiting);
	else
		flood__arrive(flood, &state, addr);
}

static void flood__spread(struct flood *flood)
{
	struct node *node;

	while (!flood->failed && !flood->restart) {
		if (!list_empty(&flood->todo)) {
			node = list_first_entry(&flood->todo, struct node, list);
			list_del_init(&node->list);
			flood__run(flood, node);
		} else if (!list_empty(&flood->waiting)) {
			node = list_first_entry(&flood->waiting, struct node, list);
			list_del(&node->list);
			if (!flood__is_unrelated(flood, &node->state, node->addr))
				flood__arrive(flood, &node->state, node->addr);
			free(node);
		} else {
			break;
		}
	}
}

static void flood__finish(struct flood *flood)
{
	struct node *node, *next;

	for (u64 addr = flood->first; addr < flood->end; addr++) {
		struct code_byte *byte = code_chart__byte(flood->chart, addr);

		if (byte->is_new && (flood->failed || flood->restart))
			byte->frame = 0;
		byte->is_new = false;
	}
	/* Such a pass takes about as long as an instruction does for this many bytes. */
	if (flood->end > flood->first)
		flood->chart->budget -= (flood->end - flood->first) / 256;

	list_for_each_entry_safe(node, next, &flood->waiting, list)
		free(node);
	u64_map__free_all(&flood->nodes);
}

bool code_chart__flood(struct code_chart *chart, u64 addr, const struct code_frame *frame,
		       enum flood_kind kind)
{
	const struct flood fresh = {
		.chart = chart,
		.from_start = frame->from_start,
		.kind = kind,
		.first = chart->high,
	};
	struct code_state state;
	struct flood flood;

	code_frame__to_state(frame, chart->callees->text->isa, &state);
	do {
		flood = fresh;
		INIT_LIST_HEAD(&flood.todo);
		INIT_LIST_HEAD(&flood.waiting);
		flood__arrive(&flood, &state, addr);
		flood__spread(&flood);
		flood.failed |= kind == FLOOD_TRIAL && !flood.returns && !flood.restart;
		flood__finish(&flood);
	} while (flood.restart && !flood.failed);

	return !flood.failed;
}
