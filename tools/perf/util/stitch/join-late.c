// SPDX-License-Identifier: GPL-2.0
#include "stitch/join-late.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "callchain-origin.h"
#include "dwarf-regs.h"
#include "sample.h"
#include "stitch/join-internal.h"
#include "stitch/join-sample.h"
#include "time-utils.h"
#include "u64-map.h"
#include "unwind.h"
#include "util/perf_regs.h"

/* A site is read once it has cut this many stacks, and no sample has shown its caller. */
#define CUTS_MIN		8
/* It is then read again and again, since only that shows if it has several callers. */
#define READ_INTERVAL_NS	(10 * NSEC_PER_MSEC)
/* How much is read above the frame, and the largest frame. */
#define ABOVE_BYTES		SZ_256K
#define FRAME_MAX_BYTES		SZ_8M
#define NR_WATCHES		1024

/**
 * struct watch - A site at which stacks are cut.
 * @key: The site's.
 * @nr_cuts: How many were cut there before it had a sighting.
 * @next_read: The time from which a sample leads to another reading.
 */
struct watch {
	u64 key, next_read;
	u32 nr_cuts;
};

/**
 * struct sighting - A reading that waits for the samples to catch up.
 * @tid: Its thread.
 * @site_key: That of the site that it was read for.
 * @time: When it was taken, by the samples' clock.
 * @stack: Its frames.
 */
struct sighting {
	u32 tid;
	u64 site_key, time;
	struct unwind_stack stack;
};

/**
 * struct late_reader - Both tables are direct-mapped.
 * @spared: The kinds of cut that lead to no reading.
 * @clock_lead: As given.
 * @watches: By the key of the site.
 * @waiting: By the thread.
 */
struct late_reader {
	enum callchain_cut spared;
	const s64 *clock_lead;
	struct watch watches[NR_WATCHES];
	struct sighting *waiting[NR_WATCHES];
};

struct late_reader *late_reader__new(bool size_is_chosen, const s64 *clock_lead)
{
	struct late_reader *reader = zalloc(sizeof(*reader));

	if (!reader)
		return NULL;

	reader->spared = size_is_chosen ? CALLCHAIN_CUT_FULL : 0;
	reader->clock_lead = clock_lead;
	return reader;
}

static void sighting__zdelete(struct sighting **sighting)
{
	if (*sighting)
		unwind_stack__exit(&(*sighting)->stack);
	zfree(sighting);
}

void late_reader__delete(struct late_reader *reader)
{
	for (size_t i = 0; reader && i < NR_WATCHES; i++)
		sighting__zdelete(&reader->waiting[i]);
	free(reader);
}

/*
 * Unwind the stack as it is now, from the sample's registers. Frames that have returned
 * since are mostly overwritten, and then lead elsewhere than the dump did, or nowhere.
 */
static void unwind_now(struct unwind_stack *stack, struct thread *thread,
		       const struct perf_sample *sample, const struct unwind_frame *from, u64 top)
{
	struct perf_sample now = *sample;
	struct iovec ours, theirs;
	ssize_t nr_read;
	u64 sp, kept;

	if (perf_reg_value(&sp, sample->user_regs, perf_arch_reg_sp(EM_HOST)) ||
	    top - sp > FRAME_MAX_BYTES)
		return;

	kept = from ? min(from->cfa - sp, sample->user_stack.size) : 0;
	now.callchain = NULL;
	now.user_stack.data = malloc(top - sp + ABOVE_BYTES);
	if (!now.user_stack.data)
		return;

	memcpy(now.user_stack.data, sample->user_stack.data, kept);
	ours = (struct iovec){ now.user_stack.data + kept, top - sp + ABOVE_BYTES - kept };
	theirs = (struct iovec){ (void *)(uintptr_t)(sp + kept), ours.iov_len };
	nr_read = process_vm_readv(sample->pid, &ours, 1, &theirs, 1, /*flags=*/0);
	if (nr_read > 0) {
		now.user_stack.size = round_down(kept + nr_read, sizeof(u64));
		unwind__get_stack(stack, thread, &now, /*best_effort=*/false);
	}
	free(now.user_stack.data);
}

/* The index of the frame of @stack that has @site, or its number of frames. */
static unsigned int unwind_stack__find_site(const struct unwind_stack *stack,
					    const struct join_site *site)
{
	unsigned int i = stack->user;

	while (i < stack->nr && (stack->frames[i].cfa != site->cfa ||
				 stack->frames[i].func != site->func))
		i++;
	return i;
}

/* Read the frames from @site, at which @cut was cut, to the root. Returns NULL if it cannot. */
static struct sighting *sighting__read(struct thread *thread, const struct perf_sample *sample,
				       const struct unwind_stack *cut, const struct join_site *site)
{
	unsigned int at = unwind_stack__find_site(cut, site);
	struct sighting *sighting = at < cut->nr ? malloc(sizeof(*sighting)) : NULL;
	struct unwind_stack *stack;

	if (!sighting)
		return NULL;

	/*
	 * The frame of the site's callee is read anew too. If it no longer returns into the
	 * site's function, another function may have taken the place of both.
	 */
	stack = &sighting->stack;
	unwind_stack__init(stack, CALLCHAIN_STITCH_MAX_STACK);
	unwind_now(stack, thread, sample, at >= cut->user + 2 ? &cut->frames[at - 2] : NULL,
		   site->cfa);

	stack->user = unwind_stack__find_site(stack, site);
	if (stack->user + 1 >= stack->nr || stack->stop != CALLCHAIN_STOP_ROOT) {
		sighting__zdelete(&sighting);
		return NULL;
	}

	/* They are partly the sample's own, by which it would only confirm itself. */
	for (unsigned int i = 0; i < stack->nr; i++)
		stack->frames[i].state = 0;
	return sighting;
}

static void sighting__teach(const struct sighting *sighting, struct callchain_join *join,
			    struct thread *thread, const struct perf_sample *sample)
{
	struct cut_sample unused;
	struct join_site *site;

	if (!cut_sample__init(&unused, join, thread, sample, &sighting->stack))
		cut_sample__exit(&unused);

	site = u64_map__find(&join->sites, sighting->site_key);
	if (site)
		site->is_seen_late = true;
}

static bool late_reader__is_due(struct late_reader *reader, const struct join_site *site, u64 time)
{
	struct watch *watch = &reader->watches[site->key % NR_WATCHES];

	if (!site->nr) {
		if (watch->key != site->key)
			*watch = (struct watch){ .key = site->key };
		watch->nr_cuts++;
	}
	if (watch->key != site->key || watch->nr_cuts < CUTS_MIN || time < watch->next_read)
		return false;

	watch->next_read = time + READ_INTERVAL_NS;
	return true;
}

void late_reader__see(struct late_reader *reader, struct callchain_join *join,
		      struct thread *thread, struct perf_sample *sample,
		      const struct unwind_stack *stack, const struct join_point *point)
{
	struct sighting **waiting = &reader->waiting[sample->tid % NR_WATCHES];

	if (*waiting && sample->time >= (*waiting)->time) {
		if ((*waiting)->tid == sample->tid)
			sighting__teach(*waiting, join, thread, sample);
		sighting__zdelete(waiting);
	}

	if (*waiting || !point->site || (stack->cut & reader->spared) ||
	    !late_reader__is_due(reader, point->site, sample->time))
		return;

	*waiting = sighting__read(thread, sample, stack, point->site);
	if (*waiting) {
		(*waiting)->tid = sample->tid;
		(*waiting)->site_key = point->site->key;
		(*waiting)->time = rdclock() - READ_ONCE(*reader->clock_lead);
	}
}
