// SPDX-License-Identifier: GPL-2.0
/* A verdict, for people. */
#include "stitch/verdict.h"

#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "callchain-origin.h"
#include "json-string.h"

/* In columns: a count and its share. */
#define COUNT_WIDTH	20
/* From this share of frames on, missing names are worth a warning. */
#define UNNAMED_WARN_PERCENT	20

static double percent(u64 part, u64 all)
{
	return all ? 100.0 * part / all : 0;
}

static bool is_rare(const struct verdict *verdict, u64 samples)
{
	return !samples || samples * VERDICT_RAREST < verdict->stops.total;
}

static double seconds(u64 ns)
{
	return (double)ns / NSEC_PER_SEC;
}

static void print_count(const struct verdict *verdict, FILE *fp, u64 part, u64 all)
{
	if (verdict->is_wall)
		fprintf(fp, "%8.3f s", seconds(part));
	else
		fprintf(fp, "%10" PRIu64, part);
	fprintf(fp, " %6.1f%%  ", percent(part, all));
}

static void print_place(FILE *fp, const struct finding *place)
{
	fputs_printable(place->function, fp);
	fputs(" in ", fp);
	fputs_printable(place->dso, fp);
	fputc('\n', fp);
}

/* On one line, so that a command in it can be copied. */
static void print_cure(FILE *fp, const char *cure)
{
	fprintf(fp, "%*s%s\n", COUNT_WIDTH, "Cure: ", cure);
}

static void print_wholeness(const struct verdict *verdict, FILE *fp)
{
	u64 total = verdict->stops.total, whole = verdict->stops.nr[CALLCHAIN_STOP_ROOT];

	if (verdict->is_wall) {
		fprintf(fp, "%.3f of %.3f s (%.1f%%) have whole stacks.\n", seconds(whole),
			seconds(total), percent(whole, total));
		fprintf(fp, "%.3f s (%.1f%%) are measured: whole, with no joined frame.\n",
			seconds(verdict->measured), percent(verdict->measured, total));
		return;
	}

	fprintf(fp, "%" PRIu64 " of %" PRIu64 " stacks (%.1f%%) are whole.\n", whole, total,
		percent(whole, total));
	if (whole)
		fprintf(fp, "%" PRIu64 " (%.1f%%) are measured: whole, with no joined frame.\n",
			verdict->measured, percent(verdict->measured, total));
}

static void print_head(const struct verdict *verdict, FILE *fp)
{
	double unnamed = percent(verdict->unnamed_frames, verdict->all_frames);

	print_wholeness(verdict, fp);
	if (verdict->lost)
		fprintf(fp, "\nWarning: %" PRIu64 " samples (%.1f%%) were lost, so shares may be skewed.\n%s\n",
			verdict->lost, verdict->lost_percent, cure__for_lost());
	if (unnamed >= UNNAMED_WARN_PERCENT && verdict->is_wall)
		fprintf(fp, "\nWarning: %.1f%% of frames have no name.\n", unnamed);
	else if (unnamed >= UNNAMED_WARN_PERCENT)
		fprintf(fp, "\nWarning: %" PRIu64 " of %" PRIu64 " frames (%.1f%%) have no name.\n",
			verdict->unnamed_frames, verdict->all_frames, unnamed);

	for (size_t i = 0; i < verdict->reused_maps.nr; i++) {
		const struct finding *map = verdict->reused_maps.items[i];

		fputs("\nWarning: ", fp);
		fputs_printable(map->dso, fp);
		fprintf(fp, " reuses addresses, for %" PRIu64 " of its functions.\n", map->frames);
		fputs("Earlier samples there are shown under the later name. A jitdump tells them\n"
		      "apart, with 'perf stitch record' or 'perf record -k mono'.\n", fp);
	}
}

static void print_states(const struct verdict *verdict, FILE *fp)
{
	if (verdict->on_cpu == verdict->stops.total && !verdict->is_wall)
		return;

	fputs("\nStacks by state:\n", fp);
	if (verdict->on_cpu) {
		print_count(verdict, fp, verdict->on_cpu, verdict->stops.total);
		fputs("running\n", fp);
	}
	for (int state = 0; state < WAIT_STATE_MAX; state++) {
		if (!verdict->waits[state])
			continue;
		print_count(verdict, fp, verdict->waits[state], verdict->stops.total);
		fprintf(fp, "%-15s %s\n", wait_state__name(state), wait_state__frame(state));
	}
}

static void print_stops(const struct verdict *verdict, FILE *fp)
{
	fputs("\nStacks by stop:\n", fp);
	for (int stop = 0; stop < CALLCHAIN_STOP_MAX; stop++) {
		if (is_rare(verdict, verdict->stops.nr[stop]))
			continue;
		print_count(verdict, fp, verdict->stops.nr[stop], verdict->stops.total);
		fprintf(fp, "%-15s %s\n", callchain_stop__name(stop),
			callchain_stop__symptom(stop));
	}
}

static void print_origins(const struct verdict *verdict, FILE *fp)
{
	const u64 total = verdict->stops.total, *stacks_with = verdict->stacks_with;

	fputs("\nFrames by origin:\n", fp);
	for (int origin = 0; origin < CALLCHAIN_ORIGIN_MAX; origin++) {
		if (!verdict->frames[origin])
			continue;
		print_count(verdict, fp, verdict->frames[origin], verdict->all_frames);
		fprintf(fp, "%-15s in %.1f%% of stacks\n", callchain_origin__name(origin),
			percent(stacks_with[origin], total));
	}

	if (stacks_with[CALLCHAIN_ORIGIN_REPAIRED] || stacks_with[CALLCHAIN_ORIGIN_PRECISE]) {
		fputs("\nStacks with skid:\n", fp);
		print_count(verdict, fp, stacks_with[CALLCHAIN_ORIGIN_REPAIRED], total);
		fputs("repaired\n", fp);
		print_count(verdict, fp, stacks_with[CALLCHAIN_ORIGIN_PRECISE], total);
		fputs("left with the callers of a later instant\n", fp);
	}
}

static void print_causes(const struct verdict *verdict, size_t top, FILE *fp)
{
	if (verdict->causes.nr)
		fputs("\nWhere stacks break:\n", fp);

	for (size_t i = 0; i < verdict->causes.nr; i++) {
		const struct finding *cause = verdict->causes.items[i];
		size_t places = stack_cause__has_place(cause->cause) ? cause->parts.nr : 0;

		print_count(verdict, fp, cause->samples, verdict->stops.total);
		fprintf(fp, "%s: %s\n", callchain_stop__name(cause->stop),
			stack_cause__symptom(cause->cause));
		for (size_t j = 0; j < min(top, places); j++) {
			print_count(verdict, fp, cause->parts.items[j]->samples,
				    verdict->stops.total);
			fputs("  ", fp);
			print_place(fp, cause->parts.items[j]);
		}
		print_cure(fp, cause->cure);
	}
}

static void print_joins(const struct verdict *verdict, size_t top, FILE *fp)
{
	const u64 total = verdict->stops.total;

	if (is_rare(verdict, verdict->contested_stacks) &&
	    is_rare(verdict, verdict->unproven_stacks))
		return;

	fputs("\nCut stacks that were not joined:\n", fp);
	if (!is_rare(verdict, verdict->contested_stacks)) {
		print_count(verdict, fp, verdict->contested_stacks, total);
		fputs("contested: other samples show rival callers\n", fp);
	}
	for (size_t i = 0; i < min(top, verdict->contested.nr); i++) {
		const struct finding *place = verdict->contested.items[i];

		print_count(verdict, fp, place->samples, total);
		fputs("  ", fp);
		print_place(fp, place);
		for (size_t j = 0; j < min(top, place->parts.nr); j++) {
			const struct finding *rival = place->parts.items[j];

			fprintf(fp, "%*s    ", COUNT_WIDTH, "");
			if (verdict->is_wall)
				fprintf(fp, "%.3f s of", seconds(rival->samples));
			else
				fprintf(fp, "%" PRIu64, rival->samples);
			fputs(" stacks show the caller ", fp);
			fputs_printable(rival->function, fp);
			if (rival->calls > 1)
				fprintf(fp, ", at %" PRIu64 " rival calls", rival->calls);
			fputc('\n', fp);
		}
	}
	if (!is_rare(verdict, verdict->unproven_stacks)) {
		print_count(verdict, fp, verdict->unproven_stacks, total);
		fputs("unproven: they show one caller, which may not have been these stacks'\n",
		      fp);
	}
}

static void print_unnamed(const struct verdict *verdict, size_t top, FILE *fp)
{
	size_t nr = min(top, verdict->unnamed.nr);

	if (nr)
		fputs("\nStacks with frames that have no name:\n", fp);

	for (size_t i = 0; i < nr; i++) {
		const struct finding *dso = verdict->unnamed.items[i];

		print_count(verdict, fp, dso->samples, verdict->stops.total);
		if (!verdict->is_wall)
			fprintf(fp, "%" PRIu64 " ", dso->frames);
		fprintf(fp, "frame%s in ", dso->frames == 1 ? "" : "s");
		fputs_printable(dso->dso, fp);
		fputc('\n', fp);
		/* Neighbours share a cure. */
		if (i + 1 == nr || strcmp(dso->cure, verdict->unnamed.items[i + 1]->cure))
			print_cure(fp, dso->cure);
	}
}

void verdict__fprintf(const struct verdict *verdict, size_t top, FILE *fp)
{
	print_head(verdict, fp);
	if (!verdict->stops.total)
		return;

	print_states(verdict, fp);
	print_stops(verdict, fp);
	print_origins(verdict, fp);
	print_causes(verdict, top, fp);
	print_joins(verdict, top, fp);
	print_unnamed(verdict, top, fp);
}
