// SPDX-License-Identifier: GPL-2.0
/* A comparison, for people and for programs. The keys of the JSON are only ever added to. */
#include "profile/compare.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>

#include "profile/names.h"
#include "profile/output.h"
#include "profile/profile.h"
#include "stitch/json.h"
#include "strbuf.h"
#include "util.h"

static const struct profile_function *
comparison__function(const struct comparison *comparison, const struct function_change *change)
{
	return profile__function(comparison->profile, change->function);
}

static u32 comparison__nr_shown(const struct comparison *comparison, u32 top)
{
	return min(top ?: UINT32_MAX, comparison->profile->functions.nr);
}

static bool change__is_empty(const struct change *change)
{
	return !change->cost[BEFORE] && !change->cost[AFTER];
}

static void print_side(const struct comparison *comparison, int side, FILE *fp)
{
	const struct profile *profile = comparison->profile;
	const struct profile_recording *recording = &profile->recordings[side];
	char cost[COST_TEXT_SIZE];

	cost__format(comparison->total.cost[side], profile__cost_is_time(profile, side), cost);
	fprintf(fp, "%-7s %s of ", side == BEFORE ? "Before:" : "After:", cost);
	fputs_printable(profile__cost_name(profile, side), fp);
	fprintf(fp, " in %" PRIu64 " samples, from ", recording->samples);
	fputs_printable(profile__string(profile, recording->path), fp);
	fputc('\n', fp);
}

/* As in "+1.25 s". */
static char *comparison__format_delta(const struct comparison *comparison,
				      const struct change *change, char buf[COST_TEXT_SIZE + 1])
{
	buf[0] = '+';
	cost__format(change__delta(change), profile__cost_is_time(comparison->profile, AFTER),
		     buf + 1);
	return change__delta(change) > 0 ? buf : buf + 1;
}

static void print_change(const struct comparison *comparison, const struct change *change, FILE *fp)
{
	char text[COST_TEXT_SIZE + 1];

	fprintf(fp, "%c %9s", change__is_noise(change) ? '~' : ' ',
		comparison__format_delta(comparison, change, text));
	if (!change->cost[BEFORE] || !change->cost[AFTER])
		fprintf(fp, " %8s", change->cost[AFTER] ? "new" : "gone");
	else
		fprintf(fp, " %+7.1f%%", 100.0 * change__delta(change) / change->cost[BEFORE]);

	for (int side = BEFORE; side <= AFTER; side++) {
		fprintf(fp, " %9s", cost__format(change->cost[side],
						 profile__cost_is_time(comparison->profile, side),
						 text));
	}
}

static int print_table(struct comparison *comparison, bool inclusive, u32 top, FILE *fp)
{
	struct strbuf name = STRBUF_INIT;
	int err = 0;

	comparison__sort(comparison, inclusive);
	fprintf(fp, "\n%s\n%11s %8s %9s %9s  Function\n",
		inclusive ? "Inclusive, with all that it calls:" :
			    "Self, in the function's own code:",
		"Change", "", "Before", "After");

	for (u32 i = 0; i < comparison__nr_shown(comparison, top); i++) {
		const struct function_change *function = &comparison->functions[i];
		const struct change *change = inclusive ? &function->inclusive : &function->self;
		const char *dso = profile__string(comparison->profile,
						  comparison__function(comparison, function)->dso);

		if (change__is_empty(change))
			continue;
		err = name__shorten(function->name, &name);
		if (err)
			break;

		print_change(comparison, change, fp);
		fputs("  ", fp);
		fputs_printable(name.buf, fp);
		if (*dso && *name.buf != '[') {
			fputs(" in ", fp);
			fputs_printable(perf_basename(dso), fp);
		}
		fputc('\n', fp);
	}
	strbuf_release(&name);
	return err;
}

int comparison__fprintf(struct comparison *comparison, u32 top, FILE *fp)
{
	const struct change *total = &comparison->total;
	char delta[COST_TEXT_SIZE + 1];
	int err;

	print_side(comparison, BEFORE, fp);
	print_side(comparison, AFTER, fp);
	fprintf(fp, "Change: %s (%+.1f%%)%s\n", comparison__format_delta(comparison, total, delta),
		100.0 * change__delta(total) / (total->cost[BEFORE] ?: 1),
		change__is_noise(total) ? ", within sampling noise" : "");

	err = print_table(comparison, /*inclusive=*/false, top, fp) ?:
	      print_table(comparison, /*inclusive=*/true, top, fp);
	fputs("\n~ marks a change that is within sampling noise.\n", fp);
	return err;
}

static void json__side(struct json *json, const struct comparison *comparison, int side)
{
	const struct profile *profile = comparison->profile;
	const struct profile_recording *recording = &profile->recordings[side];
	const struct profile_event *event = profile__main_event(profile, side);

	json__open(json, side == BEFORE ? "before" : "after");
	json__string(json, "file", profile__string(profile, recording->path));
	json__string(json, "event", profile__string(profile, event->name));
	json__string(json, "unit", profile__cost_is_time(profile, side) ? "nanoseconds" : "events");
	json__number(json, "frequency", event->frequency);
	json__number(json, "period", event->period);
	json__number(json, "samples", recording->samples);
	json__number(json, "whole", recording->whole);
	json__number(json, "lost", recording->lost);
	json__close(json);
}

static void json__change(struct json *json, const char *key, const struct change *change)
{
	json__open(json, key);
	json__number(json, "before", change->cost[BEFORE]);
	json__number(json, "after", change->cost[AFTER]);
	json__key(json, "change");
	fprintf(json->fp, "%" PRId64, change__delta(change));
	json__number(json, "noise", change__noise(change));
	json__key(json, "significant");
	fputs(change__is_noise(change) ? "false" : "true", json->fp);
	json__close(json);
}

static int json__mismatches(struct json *json, const struct profile *profile)
{
	struct strbuf lines = STRBUF_INIT;
	int err = profile__mismatches(profile, &lines);
	char *rest = lines.buf;

	json__open_list(json, "warnings");
	while (!err && *rest) {
		if (rest != lines.buf)
			fputs(", ", json->fp);
		json__fputs(strsep(&rest, "\n"), json->fp);
	}
	fputc(']', json->fp);
	strbuf_release(&lines);
	return err;
}

int comparison__fprintf_json(struct comparison *comparison, u32 top, FILE *fp)
{
	const struct profile *profile = comparison->profile;
	struct json json = { .fp = fp };
	int err;

	comparison__sort(comparison, /*inclusive=*/false);
	json__open(&json, /*key=*/NULL);
	json__side(&json, comparison, BEFORE);
	json__side(&json, comparison, AFTER);
	json__change(&json, "total", &comparison->total);
	err = json__mismatches(&json, profile);

	json__open_list(&json, "functions");
	for (u32 i = 0, nr = 0; i < comparison__nr_shown(comparison, top); i++) {
		const struct function_change *change = &comparison->functions[i];
		const struct profile_function *function = comparison__function(comparison, change);

		if (change__is_empty(&change->inclusive))
			continue;

		json__open_item(&json, nr++);
		json__string(&json, "function", change->name);
		json__string(&json, "dso", profile__string(profile, function->dso));
		json__string(&json, "kind", function_kind__name(function->kind));
		json__change(&json, "self", &change->self);
		json__change(&json, "inclusive", &change->inclusive);
		json__close(&json);
	}
	fputc(']', fp);
	json__close(&json);
	return err;
}
