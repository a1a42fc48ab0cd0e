// SPDX-License-Identifier: GPL-2.0
/* Write a profile as one web page: page/ has its parts, and page/tree.js describes the data. */
#include "profile/output.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "callchain-marks.h"
#include "callchain-origin.h"
#include "json-string.h"
#include "profile/compare.h"
#include "profile/names.h"
#include "profile/page-files.h"
#include "profile/profile.h"
#include "stitch/json.h"
#include "strbuf.h"

/* The policy makes sure that the page loads nothing, whatever is in it. */
static const char page_head[] =
	"<!DOCTYPE html>\n"
	"<html lang=\"en\">\n"
	"<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n"
	"<title>Flame graph</title>\n";

/* Write item @index of a list of numbers, of which there are millions. */
static void put_number(FILE *fp, u32 index, u64 value)
{
	char buf[24], *end = buf + sizeof(buf), *pos = end;

	do {
		*--pos = '0' + value % 10;
		value /= 10;
	} while (value);
	if (index)
		*--pos = ',';
	fwrite_unlocked(pos, 1, end - pos, fp);
}

/* Write row @index of a table, which is one flat list. */
static void put_row(FILE *fp, u32 index, const u64 *values, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		put_number(fp, index || i, values[i]);
}

static void put_strings(struct json *json, const struct profile *profile)
{
	json__open_list(json, "strings");
	for (u32 i = 0; i < profile->strings.nr; i++) {
		fputs(i ? "," : "", json->fp);
		json__fputs(profile__string(profile, i), json->fp);
	}
	fputc(']', json->fp);
}

static int put_functions(struct json *json, const struct profile *profile)
{
	struct strbuf brief = STRBUF_INIT;
	int err = 0;

	json__open_list(json, "functions");
	for (u32 i = 0; i < profile->functions.nr; i++) {
		const struct profile_function *function = profile__function(profile, i);
		const u64 row[] = { function->name, function->dso, function->kind, function->note };

		put_row(json->fp, i, row, ARRAY_SIZE(row));
	}
	fputc(']', json->fp);

	json__open_list(json, "shortNames");
	for (u32 i = 0; !err && i < profile->functions.nr; i++) {
		const char *name = profile__string(profile, profile__function(profile, i)->name);

		err = name__shorten(name, &brief);
		fputs(i ? "," : "", json->fp);
		json__fputs(strcmp(brief.buf, name) ? brief.buf : "", json->fp);
	}
	fputc(']', json->fp);
	strbuf_release(&brief);
	return err;
}

static void put_stacks(struct json *json, const struct profile *profile)
{
	json__open_list(json, "frames");
	for (u32 i = 0; i < profile->frames.nr; i++) {
		const struct profile_frame *frame = profile__frame(profile, i);
		const u64 row[] = { frame->function, frame->origin, frame->is_inlined };

		put_row(json->fp, i, row, ARRAY_SIZE(row));
	}
	fputc(']', json->fp);

	json__open_list(json, "nodes");
	for (u32 i = 1; i < profile->nodes.nr; i++) {
		const struct profile_node *node = profile__node(profile, i);

		fputs(i > 1 ? "," : "", json->fp);
		if (node->parent != i - 1)
			fprintf(json->fp, "-%u,", i - node->parent);
		put_number(json->fp, 0, node->frame);
	}
	fputc(']', json->fp);
}

static void put_entries(struct json *json, const struct profile *profile)
{
	json__open_list(json, "entries");
	for (u32 i = 0; i < profile->entries.nr; i++) {
		const struct profile_entry *entry = profile__entry(profile, i);
		const u64 row[] = {
			entry->node, entry->thread, entry->event,
			entry->samples, entry->period, entry->wall_ns,
			profile->nr_recordings > 1 ? sqrt(entry->variance) : 0,
		};

		put_row(json->fp, i, row, ARRAY_SIZE(row));
	}
	fputc(']', json->fp);

	json__open_list(json, "threads");
	for (u32 i = 0; i < profile->threads.nr; i++) {
		const struct profile_thread *thread = profile__thread(profile, i);

		fprintf(json->fp, "%s%d,%d,%u", i ? "," : "", (s32)thread->pid, (s32)thread->tid,
			thread->comm);
	}
	fputc(']', json->fp);
}

static void put_sources(struct json *json, const struct profile *profile)
{
	json__open_list(json, "events");
	for (u32 i = 0; i < profile->events.nr; i++) {
		const struct profile_event *event = profile__event(profile, i);

		json__open_item(json, i);
		json__string(json, "name", profile__string(profile, event->name));
		json__number(json, "recording", event->recording);
		json__number(json, "isTime", event->is_time);
		json__number(json, "isWait", event->is_wait);
		json__close(json);
	}
	fputc(']', json->fp);

	json__open_list(json, "recordings");
	for (u32 i = 0; i < profile->nr_recordings; i++) {
		const struct profile_recording *recording = &profile->recordings[i];

		json__open_item(json, i);
		json__string(json, "path", profile__string(profile, recording->path));
		json__number(json, "samples", recording->samples);
		json__number(json, "whole", recording->whole);
		json__number(json, "duration", recording->duration_ns);
		json__number(json, "verdict", recording->verdict);
		json__number(json, "wallVerdict", recording->wall_verdict);
		json__close(json);
	}
	fputc(']', json->fp);
}

static void put_legends(struct json *json)
{
	json__open_list(json, "kinds");
	for (int kind = 0; kind < FUNCTION_KIND_MAX; kind++)
		fprintf(json->fp, "%s\"%s\"", kind ? "," : "", function_kind__name(kind));
	fputc(']', json->fp);

	json__open_list(json, "origins");
	for (int origin = 0; origin < CALLCHAIN_ORIGIN_MAX; origin++) {
		json__open_item(json, origin);
		json__string(json, "name", callchain_origin__name(origin));
		json__string(json, "meaning", callchain_origin__meaning(origin));
		json__close(json);
	}
	fputc(']', json->fp);
	json__number(json, "noiseDeviations", NOISE_DEVIATIONS);
}

static int profile__write_data(const struct profile *profile, FILE *fp)
{
	struct strbuf mismatches = STRBUF_INIT;
	struct json json = { .fp = fp };
	int err = profile__mismatches(profile, &mismatches);

	json__open(&json, /*key=*/NULL);
	json__string(&json, "mismatches", mismatches.buf);
	json__number(&json, "wall", profile->opts.wall);
	json__number(&json, "mainEvent",
		     profile__main_event(profile, 0) - profile__event(profile, 0));
	put_legends(&json);
	put_sources(&json, profile);
	put_strings(&json, profile);
	err = err ?: put_functions(&json, profile);
	put_stacks(&json, profile);
	put_entries(&json, profile);
	json__close(&json);

	strbuf_release(&mismatches);
	return err;
}

/* Within a script element, only a '<' can start anything but text. JSON has them in strings. */
static void put_json(FILE *fp, const char *text)
{
	while (*text) {
		size_t len = strcspn(text, "<");

		fwrite(text, 1, len, fp);
		text += len;
		if (*text) {
			fputs("\\u003c", fp);
			text++;
		}
	}
}

int profile__write_page(const struct profile *profile, FILE *fp)
{
	char *data = NULL;
	size_t size;
	FILE *memory = open_memstream(&data, &size);
	int err;

	if (!memory)
		return -ENOMEM;

	err = profile__write_data(profile, memory);
	if (ferror(memory))
		err = -ENOMEM;
	if (fclose(memory))
		err = -ENOMEM;

	if (!err) {
		fprintf(fp, "%s<style>\n%s</style>\n%s", page_head, page_style, page_body);
		fputs("<script id=\"data\" type=\"application/json\">", fp);
		put_json(fp, data);
		fprintf(fp, "</script>\n<script>\n%s</script>\n</html>\n", page_script);
	}
	free(data);
	return err;
}
