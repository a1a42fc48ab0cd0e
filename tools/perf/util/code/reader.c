// SPDX-License-Identifier: GPL-2.0
/* Cut code into spans, and keep what their surveys find. */
#include "code/reader.h"

#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "code/survey.h"

/* In bytes: code in which no function is known to start is cut so. */
#define SPAN_MAX	(256 * 1024)
/* How many instructions may be read for a span, and how many more for each byte of it. */
#define BUDGET_BASE	20000
#define BUDGET_PER_BYTE	16

/*
 * In bytes. Programs that have unwind tables lack them for a few stubs. A large
 * one is not searched for calls and jumps on account of so small a gap.
 */
#define SMALL_GAP	(16 * 1024)
#define SMALL_TEXT	(1024 * 1024)

/**
 * struct span - A range of code, and its frames.
 * @low: Its start.
 * @high: Its end.
 * @is_named: A symbol says that a function starts at @low.
 * @is_called: A call says so.
 * @is_searched: The whole text is searched for its sake.
 * @frames: Its different frames.
 * @rows: Where the frame changes, and one more than the index of the new one, or 0.
 * @nr_rows: How many there are. The first is at @low.
 */
struct span {
	u64 low, high;
	bool is_named, is_called, is_searched;
	struct code_frame *frames;
	struct span_row {
		u32 offset, frame;
	} *rows;
	unsigned int nr_rows;
};

static void span__delete(struct span *span)
{
	free(span->frames);
	free(span->rows);
	free(span);
}

void code_reader__init(struct code_reader *reader, const struct code_text *text)
{
	*reader = (struct code_reader){ .text = text, .callees.text = text, .xrefs.text = text };
}

void code_reader__exit(struct code_reader *reader)
{
	struct u64_map_slot *slot;

	u64_map__for_each(&reader->spans, slot)
		span__delete(slot->value);
	u64_map__exit(&reader->spans);
	u64_map__exit(&reader->callees.known);
	code_xrefs__exit(&reader->xrefs);
}

/* Narrow @span around @addr by the symbols. Returns whether one of them covers it. */
static bool span__fit_symbols(struct span *span, const struct code_symbols *funcs, u64 addr)
{
	size_t rank = code_symbols__rank(funcs, addr);
	const struct code_symbol *func = rank ? &funcs->entries[rank - 1] : NULL;

	if (rank < funcs->nr)
		span->high = min(span->high, funcs->entries[rank].addr);
	if (!func)
		return false;

	if (addr < func->end) {
		span->low = max(span->low, func->addr);
		span->high = min(span->high, func->end);
	} else {
		span->low = max(span->low, func->end);
	}
	span->is_named = span->low == func->addr && !func->is_part;
	return addr < func->end;
}

static void span__move_start(struct span *span, u64 low)
{
	if (low != span->low) {
		span->low = low;
		span->is_named = false;
	}
}

/* The bounds of the span that holds @addr. */
static struct span code_reader__bounds(struct code_reader *reader, u64 addr)
{
	const struct code_text *text = reader->text;
	struct span span = { .low = text->addr, .high = text->addr + text->size };
	u64 called;

	if (reader->narrow)
		reader->narrow(reader->arg, addr, &span.low, &span.high);
	span.is_searched = !reader->no_search &&
			   (text->size <= SMALL_TEXT || span.high - span.low > SMALL_GAP);

	if (!span__fit_symbols(&span, &text->funcs, addr) && span.is_searched) {
		called = code_xrefs__last_called(&reader->xrefs, addr);
		span.is_called = called >= span.low;
		span__move_start(&span, max(span.low, called));
		span.high = min(span.high, code_xrefs__next_called(&reader->xrefs, addr));
	}

	if (addr - span.low >= SPAN_MAX) {
		span__move_start(&span, addr - (addr - span.low) % SPAN_MAX);
		span.is_called = false;
	}
	span.high = min(span.high, span.low + SPAN_MAX);
	return span;
}

static const struct code_frame *span__frame(const struct span *span, u64 addr)
{
	unsigned int low = 0, high = span->nr_rows;

	while (high - low > 1) {
		unsigned int mid = low + (high - low) / 2;

		if (span->rows[mid].offset <= addr - span->low)
			low = mid;
		else
			high = mid;
	}
	return high && span->rows[low].frame ? &span->frames[span->rows[low].frame - 1] : NULL;
}

/* Turn the entries for each byte into rows. Returns their number; @rows may be NULL. */
static unsigned int chart_to_rows(const struct code_chart *chart, struct span_row *rows)
{
	unsigned int nr = 0;

	for (u32 offset = 0; offset < chart->high - chart->low; offset++) {
		if (offset && chart->bytes[offset].frame == chart->bytes[offset - 1].frame)
			continue;
		if (rows)
			rows[nr] = (struct span_row){ offset, chart->bytes[offset].frame };
		nr++;
	}
	return nr;
}

static const struct code_frame *frame_outside(void *arg, u64 addr, long *budget);

static void code_reader__survey(struct code_reader *reader, struct span *span, bool looks_outside)
{
	struct code_survey survey = {
		.chart = {
			.callees = &reader->callees,
			.xrefs = span->is_searched ? &reader->xrefs : NULL,
			.low = span->low,
			.high = span->high,
			.budget = BUDGET_BASE + (span->high - span->low) * BUDGET_PER_BYTE,
			.bytes = calloc(span->high - span->low, sizeof(struct code_byte)),
		},
		.is_named = span->is_named,
		.is_called = span->is_called,
		.frame_outside = looks_outside ? frame_outside : NULL,
		.arg = reader,
	};

	if (!survey.chart.bytes)
		return;

	code_survey__run(&survey);
	span->frames = survey.chart.frames;
	span->rows = calloc(chart_to_rows(&survey.chart, NULL), sizeof(*span->rows));
	if (span->rows)
		span->nr_rows = chart_to_rows(&survey.chart, span->rows);
	free(survey.chart.bytes);
}

static const struct span *code_reader__span(struct code_reader *reader, u64 addr,
					    bool looks_outside)
{
	struct span bounds = code_reader__bounds(reader, addr), *span;
	u64 key = (bounds.low - reader->text->addr) << 32 | (bounds.high - bounds.low) << 1 |
		  looks_outside;

	span = u64_map__find(&reader->spans, key);
	if (span)
		return span;

	span = malloc(sizeof(*span));
	if (!span)
		return NULL;

	*span = bounds;
	code_reader__survey(reader, span, looks_outside);
	if (u64_map__set(&reader->spans, key, span)) {
		span__delete(span);
		return NULL;
	}
	return span;
}

/* That survey does not look further in turn. It is charged for even if it was at hand. */
static const struct code_frame *frame_outside(void *arg, u64 addr, long *budget)
{
	const struct span *span = code_reader__span(arg, addr, /*looks_outside=*/false);

	if (!span)
		return NULL;

	*budget -= (span->high - span->low) / 256;
	return span__frame(span, addr);
}

const struct code_frame *code_reader__frame(struct code_reader *reader, u64 addr, u64 *func,
					    u64 *end)
{
	const struct code_frame *frame;
	const struct span *span;

	if (!code_text__at(reader->text, addr, 1))
		return NULL;

	span = code_reader__span(reader, addr, /*looks_outside=*/true);
	frame = span ? span__frame(span, addr) : NULL;
	if (frame) {
		*func = frame->from_start ? span->low : 0;
		*end = span->high;
	}
	return frame;
}
