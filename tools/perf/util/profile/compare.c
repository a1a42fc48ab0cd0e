// SPDX-License-Identifier: GPL-2.0
#include "profile/compare.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "profile/profile.h"
#include "strbuf.h"

/* In percent of samples: how far the shares of whole stacks may differ, and how many be lost. */
#define WHOLE_TOLERANCE	2
#define LOST_TOLERANCE	1

double change__noise(const struct change *change)
{
	return NOISE_DEVIATIONS * sqrt(change->variance);
}

bool change__is_noise(const struct change *change)
{
	return llabs(change__delta(change)) <= change__noise(change);
}

static void change__add(struct change *change, const struct profile *profile,
			const struct profile_entry *entry)
{
	change->cost[profile__event(profile, entry->event)->recording] +=
		profile__cost(profile, entry);
	change->variance += entry->variance;
}

/* A wait is the own cost of the code that asked the kernel for it. */
static u32 profile__self_function(const struct profile *profile, const struct profile_entry *entry)
{
	bool is_wait = profile__event(profile, entry->event)->is_wait;

	for (u32 node = entry->node; is_wait && node; node = profile__node(profile, node)->parent) {
		u32 function = profile__node_frame(profile, node)->function;
		u32 kind = profile__function(profile, function)->kind;

		if (kind == FUNCTION_USER || kind == FUNCTION_GENERATED)
			return function;
	}
	return profile__node_frame(profile, entry->node)->function;
}

int comparison__init(struct comparison *comparison, const struct profile *profile)
{
	struct function_change *functions = calloc(profile->functions.nr, sizeof(*functions));
	/* By function: the index, plus one, of the last entry that it was counted for. */
	u32 *counted = calloc(profile->functions.nr, sizeof(*counted));

	*comparison = (struct comparison){ .profile = profile, .functions = functions };
	if (!functions || !counted) {
		free(counted);
		return -ENOMEM;
	}

	for (u32 i = 0; i < profile->functions.nr; i++) {
		functions[i].function = i;
		functions[i].name = profile__string(profile, profile__function(profile, i)->name);
	}

	for (u32 i = 0; i < profile->entries.nr; i++) {
		const struct profile_entry *entry = profile__entry(profile, i);
		u32 function = profile__self_function(profile, entry);

		change__add(&comparison->total, profile, entry);
		change__add(&functions[function].self, profile, entry);

		for (u32 node = entry->node; node; node = profile__node(profile, node)->parent) {
			function = profile__node_frame(profile, node)->function;
			if (counted[function] != i + 1)
				change__add(&functions[function].inclusive, profile, entry);
			counted[function] = i + 1;
		}
	}
	free(counted);
	return 0;
}

void comparison__exit(struct comparison *comparison)
{
	zfree(&comparison->functions);
}

static int change__cmp(const struct change *a, const struct change *b)
{
	u64 size_a = llabs(change__delta(a)), size_b = llabs(change__delta(b));

	if (size_a == size_b)
		return 0;
	return size_a > size_b ? -1 : 1;
}

static int function_change__cmp_self(const void *left, const void *right)
{
	const struct function_change *a = left, *b = right;

	return change__cmp(&a->self, &b->self) ?: change__cmp(&a->inclusive, &b->inclusive) ?:
	       strcmp(a->name, b->name) ?: (int)(a->function - b->function);
}

static int function_change__cmp_inclusive(const void *left, const void *right)
{
	const struct function_change *a = left, *b = right;

	return change__cmp(&a->inclusive, &b->inclusive) ?: function_change__cmp_self(a, b);
}

void comparison__sort(struct comparison *comparison, bool inclusive)
{
	qsort(comparison->functions, comparison->profile->functions.nr,
	      sizeof(*comparison->functions),
	      inclusive ? function_change__cmp_inclusive : function_change__cmp_self);
}

static void profile_event__format_rate(const struct profile_event *event, char *buf, size_t size)
{
	if (event->frequency)
		scnprintf(buf, size, "%" PRIu64 " Hz", event->frequency);
	else
		scnprintf(buf, size, "a period of %" PRIu64, event->period);
}

static int profile__event_mismatches(const struct profile *profile, struct strbuf *lines)
{
	const struct profile_event *before = profile__main_event(profile, BEFORE);
	const struct profile_event *after = profile__main_event(profile, AFTER);
	char rates[2][48];

	if (before->name != after->name &&
	    strbuf_addf(lines, "The events differ: %s before, %s after. %s\n",
			profile__string(profile, before->name),
			profile__string(profile, after->name),
			before->is_time == after->is_time || profile->opts.wall ?
			"Their costs may not compare." :
			"One is time and the other a count, so the changes mean nothing."))
		return -ENOMEM;

	profile_event__format_rate(before, rates[BEFORE], sizeof(rates[BEFORE]));
	profile_event__format_rate(after, rates[AFTER], sizeof(rates[AFTER]));
	if (!strcmp(rates[BEFORE], rates[AFTER]))
		return 0;
	return strbuf_addf(lines, "The frequencies differ: %s before, %s after. Costs allow for that, but not for the time that sampling takes.\n",
			   rates[BEFORE], rates[AFTER]);
}

int profile__mismatches(const struct profile *profile, struct strbuf *lines)
{
	double whole[2];
	int err;

	if (profile->nr_recordings == 1)
		return 0;

	err = profile__event_mismatches(profile, lines);
	for (int side = BEFORE; !err && side <= AFTER; side++) {
		const struct profile_recording *recording = &profile->recordings[side];
		u64 taken = recording->samples + recording->lost;

		whole[side] = 100.0 * recording->whole / (recording->samples ?: 1);
		if (100 * recording->lost > LOST_TOLERANCE * taken)
			err = strbuf_addf(lines, "%.1f%% of the samples %s were lost, so costs there are too low.\n",
					  100.0 * recording->lost / taken,
					  side == BEFORE ? "before" : "after");
	}

	if (!err && fabs(whole[AFTER] - whole[BEFORE]) > WHOLE_TOLERANCE)
		err = strbuf_addf(lines, "The shares of whole stacks differ: %.1f%% before, %.1f%% after. That alone moves inclusive costs; see 'perf stitch stat'.\n",
				  whole[BEFORE], whole[AFTER]);
	return err ? -ENOMEM : 0;
}
