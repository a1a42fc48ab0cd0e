// SPDX-License-Identifier: GPL-2.0
/* Draw a profile as a still flame graph, in the colours of the page. It has no script. */
#include "profile/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "callchain-marks.h"
#include "profile/compare.h"
#include "profile/names.h"
#include "profile/profile.h"
#include "strbuf.h"

/* In pixels. A character is that wide in a monospace font of 11. */
#define WIDTH		1200
#define MARGIN		8
#define HEAD_HEIGHT	64
#define ROW_HEIGHT	17
#define CHAR_WIDTH_PX	6.7
#define MIN_BOX_WIDTH	0.5

/**
 * struct box - The nodes of one function under one box. Box 0 is the root.
 * @parent: That box.
 * @function: The function.
 * @depth: Its row.
 * @samples: The number of samples that pass through it.
 * @cost: Their cost, in each recording.
 * @inlined: The part of their cost that has the function inlined.
 * @inferred: The part that has it from an origin that gets a mark.
 * @start: Its left edge, in units of cost.
 * @used: How much of its width its children have taken so far.
 */
struct box {
	u32 parent, function;
	u32 depth;
	u64 samples;
	struct change cost;
	u64 inlined, inferred, start, used;
};

/**
 * struct picture - A picture being drawn.
 * @profile: What of.
 * @fp: Where to.
 * @boxes: Each struct box, after its parent.
 * @scale: Pixels for each unit of cost.
 * @label: Room for a name.
 * @mismatches: See profile__mismatches().
 */
struct picture {
	const struct profile *profile;
	FILE *fp;
	struct intern_table boxes;
	double scale;
	struct strbuf label, mismatches;
};

static struct box *picture__box(const struct picture *picture, u32 index)
{
	return (struct box *)picture->boxes.items + index;
}

static u64 box__width(const struct box *box)
{
	return box->cost.cost[BEFORE] + box->cost.cost[AFTER];
}

static void picture__count(struct picture *picture, const u32 *box_of,
			   const struct profile_entry *entry)
{
	const struct profile *profile = picture->profile;
	u64 cost = profile__cost(profile, entry);

	for (u32 node = entry->node; ; node = profile__node(profile, node)->parent) {
		struct box *box = picture__box(picture, box_of[node]);
		const struct profile_frame *frame;

		box->samples += entry->samples;
		box->cost.cost[profile__event(profile, entry->event)->recording] += cost;
		box->cost.variance += entry->variance;
		if (!node)
			return;

		frame = profile__node_frame(profile, node);
		if (frame->is_inlined)
			box->inlined += cost;
		if (callchain_origin__mark(frame->origin) >= 0)
			box->inferred += cost;
	}
}

static int picture__make_boxes(struct picture *picture)
{
	const struct profile *profile = picture->profile;
	u32 *box_of = calloc(profile->nodes.nr, sizeof(*box_of));
	struct box box = { .function = UINT32_MAX };
	int index = box_of ? intern_table__add(&picture->boxes, &box) : -ENOMEM;

	for (u32 node = 1; index >= 0 && node < profile->nodes.nr; node++) {
		box.parent = box_of[profile__node(profile, node)->parent];
		box.function = profile__node_frame(profile, node)->function;
		box.depth = picture__box(picture, box.parent)->depth + 1;
		index = intern_table__add(&picture->boxes, &box);
		box_of[node] = index;
	}
	for (u32 i = 0; index >= 0 && i < profile->entries.nr; i++)
		picture__count(picture, box_of, profile__entry(profile, i));

	free(box_of);
	return min(index, 0);
}

static bool picture__is_missing(const struct picture *picture, const struct box *box)
{
	return profile__function(picture->profile, box->function)->kind == FUNCTION_MISSING;
}

/* By parent; then the widest first, but cut stacks last. */
static int box__cmp(const void *left, const void *right, void *picture)
{
	const struct box *a = *(const struct box * const *)left;
	const struct box *b = *(const struct box * const *)right;

	if (a->parent != b->parent)
		return a->parent < b->parent ? -1 : 1;
	if (picture__is_missing(picture, a) != picture__is_missing(picture, b))
		return picture__is_missing(picture, a) ? 1 : -1;
	if (box__width(a) != box__width(b))
		return box__width(a) > box__width(b) ? -1 : 1;
	return a->function < b->function ? -1 : 1;
}

/* Write at most @room characters of the UTF-8 @text as XML, which has no control characters. */
static void put_text(FILE *fp, const char *text, size_t room)
{
	for (; *text; text++) {
		bool starts_character = (*text & 0xc0) != 0x80;

		if (starts_character && !room--)
			return;

		if (strchr("<>&", *text)) {
			fprintf(fp, "&#%d;", *text);
		} else if (strstarts(text, "\xef\xbf\xbe") || strstarts(text, "\xef\xbf\xbf")) {
			/* Nor has it U+FFFE and U+FFFF. */
			fputc('?', fp);
			text += 2;
		} else {
			fputc((u8)*text < ' ' && *text != '\n' ? ' ' : *text, fp);
		}
	}
}

/* The end of a name says most, so its namespaces go first. */
static void put_label(FILE *fp, const char *name, size_t room)
{
	while (strlen(name) > room && strstr(name, "::"))
		name = strstr(name, "::") + 2;

	/* Or the file, in the name of a stripped function. */
	if (strlen(name) > room)
		name = strstr(name, "+0x") ?: name;

	if (strlen(name) <= room) {
		put_text(fp, name, room);
	} else {
		put_text(fp, name, room - 1);
		fputs("&#8230;", fp);
	}
}

static const char *picture__class(const struct picture *picture, const struct box *box)
{
	if (picture->profile->nr_recordings > 1) {
		if (change__is_noise(&box->cost))
			return "same";
		return change__delta(&box->cost) > 0 ? "more" : "less";
	}
	if (2 * box->inlined > box__width(box))
		return "inlined";
	return function_kind__name(profile__function(picture->profile, box->function)->kind);
}

static void picture__put_cost(const struct picture *picture, const struct box *box)
{
	const struct profile *profile = picture->profile;
	char text[COST_TEXT_SIZE];

	for (u32 side = 0; side < profile->nr_recordings; side++) {
		cost__format(box->cost.cost[side], profile__cost_is_time(profile, side), text);
		fprintf(picture->fp, "%s%s", side ? " before, " : "", text);
	}
	if (profile->nr_recordings > 1)
		fputs(" after", picture->fp);
	else
		fprintf(picture->fp, ", %" PRIu64 " samples", box->samples);
	if (profile->nr_recordings == 1 && box->depth)
		fprintf(picture->fp, ", %.2f%%",
			100.0 * box__width(box) / box__width(picture__box(picture, 0)));
}

static void picture__put_title(const struct picture *picture, const struct box *box)
{
	const struct profile *profile = picture->profile;
	const struct profile_function *function = profile__function(profile, box->function);
	const u32 lines[] = { function->name, function->dso, function->note };

	fputs("<title>", picture->fp);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		put_text(picture->fp, profile__string(profile, lines[i]), SIZE_MAX);
		fputs(lines[i] ? "\n" : "", picture->fp);
	}
	picture__put_cost(picture, box);
	fputs("</title>", picture->fp);
}

static int picture__put_box(struct picture *picture, const struct box *box)
{
	const struct profile *profile = picture->profile;
	u32 name = profile__function(profile, box->function)->name;
	double x = MARGIN + box->start * picture->scale, width = box__width(box) * picture->scale;
	u32 y = HEAD_HEIGHT + (box->depth - 1) * ROW_HEIGHT;
	int room = (width - 4) / CHAR_WIDTH_PX;
	FILE *fp = picture->fp;

	fputs("<g>", fp);
	picture__put_title(picture, box);
	fprintf(fp, "<rect class=\"%s\" x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"/>",
		picture__class(picture, box), x, y, width, ROW_HEIGHT);
	if (box->inferred)
		fprintf(fp, "<rect class=\"inferred\" x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"/>",
			x, y, box->inferred * picture->scale, ROW_HEIGHT);

	if (room >= 3) {
		if (name__shorten(profile__string(profile, name), &picture->label))
			return -ENOMEM;
		fprintf(fp, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW_HEIGHT - 5);
		put_label(fp, picture->label.buf, room);
		fputs("</text>", fp);
	}
	fputs("</g>\n", fp);
	return 0;
}

static void picture__put_legend(const struct picture *picture)
{
	static const char * const kinds[] = {
		"user", "inlined", "kernel", "generated", "wait", "missing", "inferred", NULL
	};
	static const char * const changes[] = { "more", "less", "same", "inferred", NULL };
	const char * const *class = picture->profile->nr_recordings > 1 ? changes : kinds;

	for (int x = MARGIN; *class; class++) {
		fprintf(picture->fp,
			"<rect class=\"%s\" x=\"%d\" y=\"45\" width=\"12\" height=\"12\"/><text x=\"%d\" y=\"55\">%s</text>\n",
			*class, x, x + 16, *class);
		x += 32 + strlen(*class) * CHAR_WIDTH_PX;
	}
}

/* These go below the @rows of frames. */
static void picture__put_mismatches(const struct picture *picture, u32 rows)
{
	for (const char *line = picture->mismatches.buf; *line; line = strchr(line, '\n') + 1) {
		fprintf(picture->fp, "<text x=\"%d\" y=\"%u\">Warning: ", MARGIN,
			HEAD_HEIGHT + ++rows * ROW_HEIGHT);
		put_text(picture->fp, line, strcspn(line, "\n"));
		fputs("</text>\n", picture->fp);
	}
}

static void picture__put_head(const struct picture *picture, u32 rows)
{
	const struct profile *profile = picture->profile;
	u32 height = HEAD_HEIGHT + rows * ROW_HEIGHT + MARGIN;
	FILE *fp = picture->fp;

	for (const char *pos = picture->mismatches.buf; *pos; pos++)
		height += *pos == '\n' ? ROW_HEIGHT : 0;

	fprintf(fp, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n",
		WIDTH, height, WIDTH, height);
	fputs("<style>\n"
	      "text { font: 11px monospace; fill: #1b1b1f; pointer-events: none }\n"
	      "rect { stroke: #fff; stroke-width: .6 } .head { font: bold 14px sans-serif }\n"
	      ".user { fill: #f8b76b } .inlined { fill: #a5e3e0 } .kernel { fill: #d5b3ef }\n"
	      ".generated { fill: #aedc8f } .wait, .less { fill: #93c5f5 } .more { fill: #f59a90 }\n"
	      ".missing, .same { fill: #d4d4d8 } .inferred { fill: url(#hatch); stroke: none }\n"
	      "</style>\n"
	      "<pattern id=\"hatch\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\" "
	      "patternTransform=\"rotate(45)\"><path d=\"M1 0v6\" stroke=\"#000\" "
	      "stroke-opacity=\".2\" stroke-width=\"2\"/></pattern>\n", fp);
	fprintf(fp, "<rect width=\"%d\" height=\"%u\" fill=\"#fff\"/>\n", WIDTH, height);

	fprintf(fp, "<text class=\"head\" x=\"%d\" y=\"20\">", MARGIN);
	for (u32 side = 0; side < profile->nr_recordings; side++) {
		fputs(side ? " &#8594; " : "", fp);
		put_text(fp, profile__string(profile, profile->recordings[side].path), SIZE_MAX);
	}
	fprintf(fp, "</text>\n<text x=\"%d\" y=\"37\">", MARGIN);
	put_text(fp, profile__cost_name(profile, 0), SIZE_MAX);
	fputs(": ", fp);
	picture__put_cost(picture, picture__box(picture, 0));
	for (u32 side = 0; side < profile->nr_recordings; side++) {
		const struct profile_recording *recording = &profile->recordings[side];

		fprintf(fp, "%s%.1f%%", side ? " and " : ". ",
			100.0 * recording->whole / (recording->samples ?: 1));
	}
	fputs(" of the stacks are whole.</text>\n", fp);
	picture__put_legend(picture);
	picture__put_mismatches(picture, rows);
}

static int picture__draw(struct picture *picture)
{
	struct box **shown = calloc(picture->boxes.nr, sizeof(*shown));
	u32 nr = 0, rows = 0;
	int err = 0;

	if (!shown)
		return -ENOMEM;

	picture->scale = (WIDTH - 2.0 * MARGIN) / (box__width(picture__box(picture, 0)) ?: 1);
	for (u32 i = 1; i < picture->boxes.nr; i++) {
		struct box *box = picture__box(picture, i);

		if (box__width(box) * picture->scale >= MIN_BOX_WIDTH) {
			shown[nr++] = box;
			rows = max(rows, box->depth);
		}
	}
	qsort_r(shown, nr, sizeof(*shown), box__cmp, picture);

	picture__put_head(picture, rows);
	for (u32 i = 0; !err && i < nr; i++) {
		struct box *parent = picture__box(picture, shown[i]->parent);

		shown[i]->start = parent->start + parent->used;
		parent->used += box__width(shown[i]);
		err = picture__put_box(picture, shown[i]);
	}
	fputs("</svg>\n", picture->fp);
	free(shown);
	return err;
}

int profile__write_svg(const struct profile *profile, FILE *fp)
{
	struct picture picture = {
		.profile = profile,
		.fp = fp,
		.boxes = INTERN_TABLE(struct box, depth),
		.label = STRBUF_INIT,
		.mismatches = STRBUF_INIT,
	};
	int err = profile__mismatches(profile, &picture.mismatches) ?:
		  picture__make_boxes(&picture) ?: picture__draw(&picture);

	intern_table__exit(&picture.boxes);
	strbuf_release(&picture.label);
	strbuf_release(&picture.mismatches);
	return err;
}
