// SPDX-License-Identifier: GPL-2.0
/*
 * Go through a range of code in order. An instruction that has no frame yet is a
 * head: a function's start, a case of a switch, a cold part or a landing pad.
 * Find its frame, and flood the code after it.
 */
#include "code/survey.h"

#include <string.h>
#include <linux/bits.h>

#include "code/ahead.h"
#include "code/callee.h"
#include "code/xrefs.h"

/**
 * struct sweep - One pass through the range.
 * @survey: The request.
 * @is_last: No later pass will find out more.
 * @after_padding: The pass has just skipped some.
 * @at_switch: The last jump through a pointer, in a frame, of the function that
 *	the pass is in; or 0.
 * @in_body: Likewise, the last place that has the frame of the function's body.
 */
struct sweep {
	struct code_survey *survey;
	bool is_last, after_padding;
	u64 at_switch, in_body;
};

static const struct code_text *sweep__text(const struct sweep *sweep)
{
	return sweep->survey->chart.callees->text;
}

static bool sweep__flood_start(struct sweep *sweep, u64 addr, enum flood_kind kind)
{
	struct code_survey *survey = sweep->survey;
	struct code_frame frame;

	code_frame__init(&frame, sweep__text(sweep)->isa);
	frame.from_start = addr == survey->chart.low && (survey->is_named || survey->is_called);
	if (!code_chart__flood(&survey->chart, addr, &frame, kind))
		return false;

	sweep->at_switch = 0;
	sweep->in_body = 0;
	return true;
}

static bool sweep__flood_like(struct sweep *sweep, u64 addr, const struct code_frame *like)
{
	return like && code_chart__flood(&sweep->survey->chart, addr, like, FLOOD_PART);
}

/* The head is a part of some function, which need not be that of the code before it. */
static bool sweep__flood_part(struct sweep *sweep, u64 addr, const struct code_frame *frame)
{
	if (!sweep__flood_like(sweep, addr, frame))
		return false;

	sweep->at_switch = 0;
	sweep->in_body = code_frame__is_empty(frame, sweep__text(sweep)->isa) ? 0 : addr;
	return true;
}

/* The frame at a jump from elsewhere to @addr, as from a function to its cold part. */
static bool sweep__frame_of_source(struct sweep *sweep, u64 addr, struct code_frame *frame)
{
	struct code_survey *survey = sweep->survey;
	struct code_chart *chart = &survey->chart;
	const struct code_frame *found;
	u64 from;

	if (!chart->xrefs || !survey->frame_outside)
		return false;

	from = code_xrefs__jump_to(chart->xrefs, addr, chart->low, chart->high);
	found = from ? survey->frame_outside(survey->arg, from, &chart->budget) : NULL;
	if (found) {
		*frame = *found;
		frame->from_start = false;
	}
	return found;
}

/* Is @frame, which may be NULL, a fuller account of what a return @implies? */
static bool is_same_frame(const struct code_frame *frame, const struct code_frame *implies,
			  const struct code_isa *isa)
{
	struct code_state state;

	if (!frame)
		return false;

	code_frame__to_state(frame, isa, &state);
	if (!code_value__equal(code_frame__cfa(implies, &state), CODE_VALUE(isa->sp, 0)))
		return false;

	for (int i = 0; i < isa->nr_kept && !implies->indirect; i++) {
		if ((implies->saved & BIT(i)) &&
		    (!(frame->saved & BIT(i)) || frame->slots[i] != implies->slots[i]))
			return false;
	}
	return true;
}

/* A return does not show whether the frame pointer that it pops was one. */
static bool may_have_record(const struct code_frame *frame, const struct code_isa *isa)
{
	return (frame->saved & BIT(CODE_KEPT_FP)) && (frame->saved & BIT(CODE_KEPT_RA)) &&
	       frame->slots[CODE_KEPT_RA] == frame->slots[CODE_KEPT_FP] + isa->word;
}

/* The code after the head returns. */
static bool sweep__try_returning(struct sweep *sweep, u64 addr, const struct code_ahead *ahead)
{
	const struct code_chart *chart = &sweep->survey->chart;
	const struct code_frame *at_switch = code_chart__frame(chart, sweep->at_switch);
	const struct code_frame *in_body = code_chart__frame(chart, sweep->in_body);
	const struct code_isa *isa = sweep__text(sweep)->isa;
	const struct code_frame *frame = &ahead->frame;
	struct code_frame source;

	if (code_frame__is_empty(frame, isa) && frame->same >> CODE_KEPT_FP ==
						(BIT(isa->nr_kept) - 1) >> CODE_KEPT_FP)
		return sweep__flood_start(sweep, addr, FLOOD_START);

	if (is_same_frame(at_switch, frame, isa))
		return sweep__flood_like(sweep, addr, at_switch);

	if ((!ahead->is_certain || may_have_record(frame, isa)) &&
	    sweep__frame_of_source(sweep, addr, &source) &&
	    (!ahead->is_certain || is_same_frame(&source, frame, isa)))
		return sweep__flood_part(sweep, addr, &source);

	if (is_same_frame(in_body, frame, isa))
		return sweep__flood_like(sweep, addr, in_body);
	return sweep__flood_part(sweep, addr, frame);
}

/* The head is in the midst of a function, and nothing jumps to it: a case, or a landing pad. */
static bool sweep__try_neighbour(struct sweep *sweep, u64 addr, const struct code_ahead *ahead)
{
	const struct code_frame *frame = code_chart__frame(&sweep->survey->chart,
							   sweep->at_switch ?: sweep->in_body);

	/* Functions and cases are aligned, but landing pads are not. */
	if (!sweep->at_switch && sweep->after_padding)
		return false;
	if (frame && ahead->has_call && frame->height != CODE_HEIGHT_UNKNOWN &&
	    (frame->height - ahead->call_offset) % CODE_CALL_ALIGN)
		return false;
	return sweep__flood_like(sweep, addr, frame);
}

/* The code after the head never returns, or only by way of a jump through a pointer. */
static bool sweep__try_endless(struct sweep *sweep, u64 addr, const struct code_ahead *ahead)
{
	const struct code_chart *chart = &sweep->survey->chart;
	struct code_frame source;

	if (sweep__frame_of_source(sweep, addr, &source))
		return sweep__flood_part(sweep, addr, &source);

	/* Another head may lead here. */
	if (code_chart__byte(chart, addr)->is_target && !sweep->is_last)
		return false;

	/* A flood can afford to go through a long function. */
	if (ahead->gave_up && sweep__flood_start(sweep, addr, FLOOD_TRIAL))
		return true;

	switch (ahead->start) {
	case START_LIKELY:
		return sweep__flood_start(sweep, addr, FLOOD_START);
	case START_POSSIBLE:
		return !sweep->at_switch && sweep__flood_start(sweep, addr, FLOOD_START);
	case START_IMPOSSIBLE:
		return sweep__try_neighbour(sweep, addr, ahead);
	case START_UNKNOWN:
	default:
		return false;
	}
}

/* @is_apart: the instruction before @addr does not lead to it. */
static bool sweep__try(struct sweep *sweep, u64 addr, bool is_apart)
{
	struct code_survey *survey = sweep->survey;
	struct code_chart *chart = &survey->chart;
	const struct code_isa *isa = sweep__text(sweep)->isa;
	struct code_ahead ahead;

	code_ahead__read(&ahead, chart->callees, addr, &chart->budget);

	/* A symbol may be a label within a function, and data may pass for a call. */
	if (addr == chart->low && (survey->is_named || survey->is_called)) {
		bool returns_surely = ahead.found && ahead.is_certain;

		if (returns_surely ? code_frame__is_empty(&ahead.frame, isa) :
		    survey->is_named || ahead.start != START_IMPOSSIBLE)
			return sweep__flood_start(sweep, addr, FLOOD_START);
	}

	if (ahead.found)
		return sweep__try_returning(sweep, addr, &ahead);
	return is_apart && !ahead.disagrees && sweep__try_endless(sweep, addr, &ahead);
}

static bool adds_to_sp(const struct code_effect *effect, const struct code_isa *isa)
{
	const struct code_move *last = &effect->moves[effect->nr_moves ? effect->nr_moves - 1 : 0];

	return effect->nr_moves && last->kind == MOVE_SET && last->reg == isa->sp;
}

/* Note the frames that a later head of the same function may have. */
static void sweep__note(struct sweep *sweep, u64 addr, const struct code_effect *effect)
{
	const struct code_frame *frame = code_chart__frame(&sweep->survey->chart, addr);
	const struct code_isa *isa = sweep__text(sweep)->isa;
	struct code_effect next;

	if (!frame)
		return;

	if (code_frame__is_empty(frame, isa)) {
		/* A prologue starts, so this is another function. */
		if (adds_to_sp(effect, isa)) {
			sweep->at_switch = 0;
			sweep->in_body = 0;
		}
		return;
	}

	if (effect->flow == FLOW_INDIRECT)
		sweep->at_switch = addr;

	/* At a call, arguments may have been pushed. */
	if (isa->stack_args && !frame->record) {
		if (code_effect__is_branch(effect))
			sweep->in_body = addr;
	} else if (effect->flow == FLOW_CALL) {
		code_text__decode(sweep__text(sweep), addr + effect->len, &next);
		if (!sweep->in_body || !adds_to_sp(&next, isa))
			sweep->in_body = addr;
	}
}

static bool sweep__ends_flow(struct sweep *sweep, u64 addr, const struct code_effect *effect)
{
	struct code_chart *chart = &sweep->survey->chart;

	if (effect->flow == FLOW_CALL)
		return code_chart__frame(chart, addr) ||
		       code_callees__judge(chart->callees, addr, effect).fate == CALL_NEVER_RETURNS;
	return !code_effect__is_plain(effect) && !code_effect__is_branch(effect);
}

/* Returns whether a later pass may find more. */
static bool sweep__run(struct sweep *sweep)
{
	struct code_chart *chart = &sweep->survey->chart;
	bool is_head = true, is_apart = true, left_out = false;
	struct code_effect effect;

	for (u64 addr = chart->low; addr < chart->high && chart->budget > 0; addr += effect.len) {
		bool is_filler;

		code_text__decode(sweep__text(sweep), addr, &effect);
		is_filler = effect.flow == FLOW_STOP ||
			    (effect.flow == FLOW_PADDING && addr != chart->low);
		if (is_apart && is_filler) {
			sweep->after_padding = true;
			continue;
		}

		if (is_head && !code_chart__frame(chart, addr) &&
		    !sweep__try(sweep, addr, is_apart))
			left_out = true;
		sweep__note(sweep, addr, &effect);
		sweep->after_padding = false;

		/* Reading ahead from the next instruction would find what it did from this one. */
		is_head = code_chart__frame(chart, addr) || !code_effect__is_plain(&effect) ||
			  (effect.clobbers & BIT_ULL(sweep__text(sweep)->isa->sp));
		is_apart = sweep__ends_flow(sweep, addr, &effect);
	}
	return left_out;
}

static void mark_targets(struct code_chart *chart)
{
	struct code_effect effect;

	for (u64 addr = chart->low; addr < chart->high; addr += effect.len) {
		code_text__decode(chart->callees->text, addr, &effect);
		if (effect.flow != FLOW_CALL && code_chart__has(chart, effect.target))
			code_chart__byte(chart, effect.target)->is_target = true;
	}
}

void code_survey__run(struct code_survey *survey)
{
	struct sweep first = { .survey = survey }, last = { .survey = survey, .is_last = true };

	mark_targets(&survey->chart);
	if (sweep__run(&first))
		sweep__run(&last);
}
