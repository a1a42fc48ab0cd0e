// SPDX-License-Identifier: GPL-2.0
/* perf stitch fold: one line for each distinct stack, as flame graph tools read them. */
#include "stitch/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "binaries/name-functions.h"
#include "callchain.h"
#include "callchain-origin.h"
#include "debug.h"
#include "dso.h"
#include "evsel.h"
#include "hashmap.h"
#include "jit/generated.h"
#include "json-string.h"
#include "map.h"
#include "profile/intern.h"
#include "profile/names.h"
#include "sample.h"
#include "stitch/findings.h"
#include "stitch/reader.h"
#include "strbuf.h"
#include "symbol.h"
#include "thread.h"
#include "u64-map.h"

struct folded {
	u64 weight;
	char stack[];
};

struct fold {
	struct stitch_reader reader;
	bool period, origins, comm, shorten, marks;
	/* By symbol. */
	struct u64_map short_names;
	/* From a stack's text to its struct folded. */
	struct hashmap stacks;
	struct strbuf line;
	struct evsel *first_event;
	bool mixed_events;
};

/* Add a frame, or a part of one, as UTF-8 with nothing in it that could end a frame or a line. */
static int line__add_text(struct strbuf *line, const char *text)
{
	size_t start = line->len;
	int err = strbuf_add_utf8(line, text);

	for (size_t i = start; i < line->len; i++) {
		if (line->buf[i] == ';')
			line->buf[i] = ':';
		else if ((unsigned char)line->buf[i] < ' ')
			line->buf[i] = ' ';
	}
	return err;
}

static int line__add_frame(struct strbuf *line, const char *name)
{
	if (line->len && strbuf_addch(line, ';'))
		return -ENOMEM;
	return line__add_text(line, name);
}

/*
 * A number at the end of a line would be read as the first of a differential
 * graph's two counts. Any frame may come last, and must have one name throughout.
 */
static void line__hide_number(struct strbuf *line)
{
	size_t end = line->len;

	while (end && line->buf[end - 1] == ' ')
		line->buf[--end] = '_';

	while (end && (isdigit(line->buf[end - 1]) || line->buf[end - 1] == '.'))
		end--;
	if (end && line->buf[end - 1] == ' ')
		line->buf[end - 1] = '_';
}

static int line__add_dso(struct strbuf *line, const char *name)
{
	if (name[0] == '[')
		return line__add_frame(line, name);
	if (line__add_frame(line, "[") || line__add_text(line, name))
		return -ENOMEM;
	return strbuf_addch(line, ']');
}

/* The symbol's name, shortened if that is wanted; NULL if there is no memory. */
static const char *fold__name(struct fold *fold, const struct symbol *sym)
{
	struct strbuf name = STRBUF_INIT;
	char *known;

	if (!fold->shorten)
		return sym->name;

	known = u64_map__find(&fold->short_names, (uintptr_t)sym);
	if (known)
		return known;

	if (name__shorten(sym->name, &name) ||
	    u64_map__set(&fold->short_names, (uintptr_t)sym, name.buf)) {
		strbuf_release(&name);
		return NULL;
	}
	return name.buf;
}

/* The ending by which flamegraph.pl colours a frame. */
static const char *flamegraph_mark(const struct dso *dso, bool is_inlined)
{
	if (dso && dso__kernel(dso))
		return "_[k]";
	if (is_inlined)
		return "_[i]";
	return dso__is_generated(dso) ? "_[j]" : "";
}

static int fold__add_node(struct fold *fold, const struct callchain_cursor_node *node,
			  bool is_inlined)
{
	const struct dso *dso = node->ms.map ? map__dso(node->ms.map) : NULL;
	struct strbuf *line = &fold->line;
	const char *name;
	int err;

	if (callchain_cursor_node__has_name(node)) {
		name = fold__name(fold, node->ms.sym);
		err = name ? line__add_frame(line, name) : -ENOMEM;
	} else {
		err = line__add_dso(line, dso ? dso__short_name(dso) : "unknown");
	}
	if (err)
		return err;

	line__hide_number(line);
	if (fold->origins && callchain_origin__mark(node->origin) >= 0)
		err = strbuf_addf(line, " [%s]", callchain_origin__name(node->origin));
	if (!err && fold->marks)
		err = strbuf_addstr(line, flamegraph_mark(dso, is_inlined));
	return err;
}

static int fold__add_cursor(struct fold *fold, const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *node = cursor->first, *real = NULL;
	int err = 0;

	if (cursor->stop != CALLCHAIN_STOP_ROOT)
		err = line__add_frame(&fold->line, "[truncated]");
	for (u64 i = 0; !err && i < cursor->nr; i++, node = node->next)
		err = fold__add_node(fold, node, callchain_cursor_node__is_inlined(node, &real));
	return err;
}

static int fold__count_line(struct fold *fold, u64 weight)
{
	struct folded *folded;

	if (!hashmap__find(&fold->stacks, fold->line.buf, &folded)) {
		folded = malloc(sizeof(*folded) + fold->line.len + 1);
		if (!folded)
			return -ENOMEM;

		folded->weight = 0;
		memcpy(folded->stack, fold->line.buf, fold->line.len + 1);
		if (hashmap__add(&fold->stacks, &folded->stack[0], folded)) {
			free(folded);
			return -ENOMEM;
		}
	}
	folded->weight += weight;
	return 0;
}

static int fold__stack(struct stitch_reader *reader, const struct read_stack *stack)
{
	struct fold *fold = container_of(reader, struct fold, reader);
	const struct perf_sample *sample = stack->sample;
	const char *comm = thread__comm_str(stack->thread);
	int err = strbuf_setlen(&fold->line, 0);

	if (!fold->first_event)
		fold->first_event = sample->evsel;
	else if (fold->first_event != sample->evsel && !fold->mixed_events)
		fold->mixed_events = strcmp(evsel__name(fold->first_event),
					    evsel__name(sample->evsel));

	if (!err && fold->comm)
		err = line__add_frame(&fold->line, *comm ? comm : "[unnamed]");
	err = err ?: fold__add_cursor(fold, stack->cursor);
	if (!err && stack->leaf)
		err = line__add_frame(&fold->line, stack->leaf);
	if (err)
		return err;

	if (reader->wall)
		return fold__count_line(fold, stack->wall_ns);
	return fold__count_line(fold, fold->period ? sample->period : 1);
}

static int folded__cmp(const void *a, const void *b)
{
	return strcmp((*(struct folded * const *)a)->stack, (*(struct folded * const *)b)->stack);
}

static int fold__print(struct fold *fold, FILE *fp)
{
	struct folded **sorted = calloc(hashmap__size(&fold->stacks) + 1, sizeof(*sorted));
	struct hashmap_entry *cur;
	size_t bucket, nr = 0;

	if (!sorted)
		return -ENOMEM;

	hashmap__for_each_entry((&fold->stacks), cur, bucket)
		sorted[nr++] = cur->pvalue;
	qsort(sorted, nr, sizeof(*sorted), folded__cmp);

	for (size_t i = 0; i < nr; i++)
		fprintf(fp, "%s %" PRIu64 "\n", sorted[i]->stack, sorted[i]->weight);
	free(sorted);

	if (fold->mixed_events && !fold->reader.wall)
		pr_warning("The samples of several events are added up. Choose one with --event.\n");
	return 0;
}

int cmd_stitch_fold(int argc, const char **argv)
{
	static const char * const usage[] = { "perf stitch fold [<options>]", NULL };
	struct fold fold = {
		.reader = { .stack = fold__stack, .inlines = true },
		.line = STRBUF_INIT,
	};
	const struct option options[] = {
		OPT_BOOLEAN(0, "period", &fold.period, "add up periods instead of samples"),
		OPT_WALL(&fold.reader.wall),
		OPT_BOOLEAN(0, "origins", &fold.origins,
			    "mark inferred frames, as in 'main [joined]'"),
		OPT_BOOLEAN(0, "comm", &fold.comm, "start each stack with its thread's name"),
		OPT_BOOLEAN(0, "short-names", &fold.shorten,
			    "leave template arguments and parameters out of names"),
		OPT_BOOLEAN(0, "marks", &fold.marks,
			    "end kernel, inlined and generated frames with _[k], _[i] and _[j]"),
		OPT_INLINE(&fold.reader.inlines),
		OPT_NAME_FUNCTIONS(),
		OPT_PARENT(stitch_reader_options)
	};
	struct hashmap_entry *cur;
	size_t bucket;
	int err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options(usage, options);

	hashmap__init_for_strings(&fold.stacks);
	err = stitch_reader__run(&fold.reader) ?: fold__print(&fold, stdout);

	hashmap__for_each_entry((&fold.stacks), cur, bucket)
		free(cur->pvalue);
	hashmap__clear(&fold.stacks);
	u64_map__free_all(&fold.short_names);
	strbuf_release(&fold.line);
	stitch_reader__exit(&fold.reader);
	return err;
}
