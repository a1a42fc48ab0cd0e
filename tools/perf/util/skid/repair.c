// SPDX-License-Identifier: GPL-2.0
/* Put a precise IP on top of a stack that was captured later. */
#include "skid/repair.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "addr_location.h"
#include "branch.h"
#include "callchain-read.h"
#include "event.h"
#include "evsel.h"
#include "map.h"
#include "maps.h"
#include "util/perf_regs.h"
#include "sample.h"
#include "skid/start.h"
#include "thread.h"
#include "unwind.h"
#include "unwind-cfi/stepper.h"

/* The number of a stack's innermost calls that the history learns. */
#define CALLS_NOTED	3

bool skid_repair = true;

/* The work on one sample. Its late frames are those of @stack from @first on. */
struct repair {
	struct unwind_stack *stack;
	unsigned int first;
	struct thread *thread;
	struct perf_sample *sample;
	struct code code;
	struct skid_history *history;
};

static bool has_skid(const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->core.attr;

	if (sample->misc & PERF_RECORD_MISC_EXACT_IP)
		return true;

	/* With ":p", PEBS gives the next IP. Other events accept the modifier, and ignore it. */
	return attr->precise_ip && attr->type != PERF_TYPE_SOFTWARE &&
	       attr->type != PERF_TYPE_TRACEPOINT && attr->type != PERF_TYPE_BREAKPOINT;
}

bool skid__learns_from(const struct perf_sample *sample)
{
	return skid_repair && sample->cpumode == PERF_RECORD_MISC_USER && has_skid(sample);
}

/* Returns false if the sample is none to repair. */
static bool repair__init(struct repair *repair, struct unwind_stack *stack, struct thread *thread,
			 struct perf_sample *sample)
{
	u16 e_machine;

	if (!skid_repair || !sample->ip || !has_skid(sample) ||
	    (sample->cpumode != PERF_RECORD_MISC_USER &&
	     sample->cpumode != PERF_RECORD_MISC_KERNEL))
		return false;

	e_machine = unwind__e_machine(thread, sample);
	if (e_machine != EM_X86_64 && e_machine != EM_386)
		return false;

	*repair = (struct repair){
		.stack = stack,
		.thread = thread,
		.sample = sample,
		.code = { thread__maps(thread), unwind_arch__find(e_machine) },
		.history = machine__skid_history(maps__machine(thread__maps(thread))),
	};
	return repair->history;
}

/* The number of branch records at the front that list every taken branch. */
static u64 usable_branches(struct perf_sample *sample)
{
	const struct branch_entry *entries = perf_sample__branch_entries(sample);
	u64 type = sample->evsel->core.attr.branch_sample_type, nr = 0;

	if (!sample->branch_stack || !(type & PERF_SAMPLE_BRANCH_ANY) ||
	    (type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return 0;

	while (nr < sample->branch_stack->nr && entries[nr].from && entries[nr].to)
		nr++;
	return nr;
}

static u64 repair__func(const struct repair *repair, u64 ip)
{
	return repair->sample->cpumode == PERF_RECORD_MISC_USER ?
	       code__lookup(&repair->code, ip).func : 0;
}

/* For code that has no unwind tables: its symbol, or else its map. */
static const void *repair__place(const struct repair *repair, u64 ip, bool *is_symbol)
{
	struct addr_location al;
	const void *place;

	addr_location__init(&al);
	*is_symbol = thread__find_symbol(repair->thread, repair->sample->cpumode, ip, &al);
	place = al.sym ?: al.map ? (void *)map__dso(al.map) : NULL;
	addr_location__exit(&al);
	return place;
}

/*
 * Without the code, all that can be done is to trim the stack back to the
 * precise IP's function. Where not even that is known, the interrupt's IP is
 * likely in the same one.
 */
static void repair__fit_by_symbol(const struct repair *repair, const struct skid_late *late,
				  struct skid_fit *fit)
{
	bool is_symbol, unused;
	const void *place = repair__place(repair, repair->sample->ip, &is_symbol);
	/* A map is too coarse to tell a call by, so then only the interrupt's IP can go. */
	unsigned int nr = min(late->nr, is_symbol ? SKID_CALLS_MAX + 1U : 1U);

	for (unsigned int i = 0; i < nr; i++) {
		if (repair__place(repair, unwind_frame__lookup_ip(&late->frames[i]),
				  &unused) == place) {
			*fit = (struct skid_fit){ .found = is_symbol, .drop = i + 1 };
			return;
		}
	}
}

/* Fit the @nr late frames, which start at the interrupt's IP. */
static void repair__fit(const struct repair *repair, unsigned int nr, struct skid_fit *fit)
{
	struct skid_late late = { .frames = &repair->stack->frames[repair->first] };
	struct perf_sample *sample = repair->sample;
	u64 func = repair__func(repair, sample->ip);

	if (late.frames->ip == sample->ip) {
		*fit = (struct skid_fit){ .found = true, .drop = 1 };
		return;
	}

	/* A jump to NULL leaves an IP of 0, which the search takes for one that is unknown. */
	while (late.nr < nr && late.frames[late.nr].ip)
		late.nr++;

	fit->found = false;
	if (late.nr && sample->cpumode == PERF_RECORD_MISC_USER &&
	    !skid_fit__by_branches(fit, &repair->code, sample->ip, &late,
				   perf_sample__branch_entries(sample), usable_branches(sample)))
		skid_fit__by_code(fit, &repair->code, repair->history, sample->ip, &late);
	if (fit->found)
		return;

	/* The same function twice would look like recursion. */
	*fit = (struct skid_fit){ .drop = func && func == repair__func(repair, late.frames->ip) };
	if (!func)
		repair__fit_by_symbol(repair, &late, fit);
}

static enum skid_outcome skid_fit__outcome(const struct skid_fit *fit, bool moved)
{
	if (!fit->found)
		return SKID_UNREPAIRED;
	if (fit->nr_ras)
		return SKID_PUT_BACK;
	return moved || fit->drop > 1 ? SKID_TRIMMED : SKID_UNCHANGED;
}

/*
 * Replace the frames that @fit drops with the precise IP and the return addresses
 * that it puts back. @moved says that the first caller that stays is not where the
 * IP's own rule has it.
 */
static void repair__apply(const struct repair *repair, const struct skid_fit *fit, bool moved)
{
	struct unwind_stack *stack = repair->stack;
	const struct perf_sample *sample = repair->sample;
	unsigned int first = repair->first, nr = stack->nr, max = stack->max;
	unsigned int added = 1 + fit->nr_ras, kept = nr - first - fit->drop;
	enum skid_outcome outcome = skid_fit__outcome(fit, moved);
	enum callchain_origin top_origin = fit->found ? CALLCHAIN_ORIGIN_IP :
							CALLCHAIN_ORIGIN_PRECISE;
	struct unwind_frame outermost = {}, *top;

	repair->history->outcomes[outcome]++;
	if (fit->drop)
		outermost = stack->frames[first + fit->drop - 1];

	stack->max = first + added + kept;
	while (stack->nr < stack->max) {
		if (!unwind_stack__push(stack, 0, CALLCHAIN_ORIGIN_IP, true)) {
			stack->nr = nr;
			stack->max = max;
			return;
		}
	}
	top = &stack->frames[first];
	memmove(top + added, top + fit->drop, kept * sizeof(*top));
	stack->nr = stack->max;
	if (sample->cpumode == PERF_RECORD_MISC_KERNEL)
		stack->user += added - fit->drop;

	for (unsigned int i = 0; i < added; i++) {
		bool is_top = i == 0;

		top[i] = (struct unwind_frame){
			.ip = is_top ? sample->ip : fit->ras[i - 1],
			.origin = is_top ? top_origin : CALLCHAIN_ORIGIN_REPAIRED,
			.cpumode = sample->cpumode,
			.is_activation = is_top,
			.as_recorded = outermost.as_recorded,
		};
		top[i].func = repair__func(repair, unwind_frame__lookup_ip(&top[i]));
	}

	/* The last of the new frames is the same call as the last of those that went. */
	if (fit->found) {
		top[added - 1].cfa = outermost.cfa;
		top[added - 1].state = outermost.state;
		if (kept && outcome == SKID_TRIMMED)
			top[1].origin = CALLCHAIN_ORIGIN_REPAIRED;
	}
	unwind_stack__limit(stack, max);
}

void skid__repair_chain(struct unwind_stack *stack, struct thread *thread,
			struct perf_sample *sample, bool user, bool symbols)
{
	bool in_kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL;
	struct skid_fit fit = {};
	struct repair repair;
	unsigned int nr;

	if (!sample->callchain || !repair__init(&repair, stack, thread, sample))
		return;

	if (in_kernel) {
		if (!symbols || sample->evsel->core.attr.exclude_callchain_kernel)
			return;
		nr = stack->user;
	} else {
		/* The program may have entered the kernel by the time of the interrupt. */
		bool had_frames = stack->nr;

		stack->nr -= stack->user;
		memmove(stack->frames, stack->frames + stack->user,
			stack->nr * sizeof(*stack->frames));
		stack->user = 0;
		if (!user || !had_frames)
			return;
		nr = stack->nr;
	}

	if (nr)
		repair__fit(&repair, nr, &fit);
	repair__apply(&repair, &fit, /*moved=*/false);
}

/* The innermost calls of a stack tell later samples which calls the program makes. */
static void repair__note_calls(const struct repair *repair)
{
	const struct unwind_stack *stack = repair->stack;
	unsigned int end = min(stack->nr, repair->first + CALLS_NOTED + 1);

	for (unsigned int i = repair->first + 1; i < end; i++) {
		const struct unwind_frame *frame = &stack->frames[i];
		u64 callee = repair__func(repair, unwind_frame__lookup_ip(frame - 1));

		if (!frame->is_activation)
			skid_history__see_link(repair->history, &repair->code, frame->ip, callee);
	}
}

/* The registers are all the interrupt's. */
static int repair__late_dump(const struct repair *repair, bool moved)
{
	struct unwind_stack *stack = repair->stack;
	int err = unwind__get_stack(stack, repair->thread, repair->sample, /*best_effort=*/false);
	struct skid_fit fit;

	if (!err && stack->nr > repair->first) {
		repair__note_calls(repair);
		repair__fit(repair, stack->nr - repair->first, &fit);
		repair__apply(repair, &fit, moved);
	}
	return err;
}

#ifdef HAVE_LIBDW_SUPPORT
/* Have the backend unwind a copy of the sample that has the registers of @state. */
static int repair__unwind_from(const struct repair *repair, const struct cfi_state *state)
{
	const struct unwind_arch *arch = state->arch;
	struct perf_sample sample = *repair->sample;
	struct regs_dump regs = *sample.user_regs;
	u64 skip = min(state->regs[arch->sp] - state->dump.start, state->dump.size);
	u64 values[PERF_SAMPLE_REGS_CACHE_SIZE];
	void *aligned = NULL;
	int err;

	memcpy(values, regs.regs, hweight64(regs.mask) * sizeof(*values));
	for (unsigned int reg = 0; reg < arch->nr_regs; reg++) {
		u64 bit = 1ULL << arch->perf_regs[reg];

		if (regs.mask & bit)
			values[hweight64(regs.mask & (bit - 1))] = state->regs[reg];
	}
	regs.regs = values;
	regs.cache_mask = 0;
	sample.user_regs = &regs;

	sample.user_stack.data += skip;
	sample.user_stack.size -= skip;
	if (skip % sizeof(u64)) {
		aligned = calloc(1, sample.user_stack.size + sizeof(u64));
		if (!aligned)
			return -ENOMEM;
		sample.user_stack.data = memcpy(aligned, sample.user_stack.data,
						sample.user_stack.size);
	}

	err = unwind__get_stack(repair->stack, repair->thread, &sample, /*best_effort=*/false);
	free(aligned);
	return err;
}

/* Unwind from a return address, under a frame that stands for the function that is not known. */
static int repair__unwind_from_caller(const struct repair *repair, struct cfi_state *state)
{
	struct unwind_stack *stack = repair->stack;
	u64 ra = state->regs[state->arch->pc];
	bool is_trampoline = thread__is_sigreturn(repair->thread, ra);
	int err;

	/* A backend looks its first IP up as it is. */
	if (!is_trampoline)
		state->regs[state->arch->pc]--;
	err = repair__unwind_from(repair, state);
	if (err || stack->nr == repair->first)
		return err;

	stack->frames[repair->first].ip = ra;
	stack->frames[repair->first].origin = CALLCHAIN_ORIGIN_REPAIRED;
	stack->frames[repair->first].is_activation = is_trampoline;
	return 0;
}

/* The IP at which the kernel's chain of frame pointers starts; 0 if there is none. */
static u64 chain_ip(const struct ip_callchain *chain)
{
	u64 i;

	if (!chain)
		return 0;

	i = ip_callchain__user_start(chain) + 1;
	return i < chain->nr && chain->ips[i] < PERF_CONTEXT_MAX ? chain->ips[i] : 0;
}

static int repair__dump(const struct repair *repair)
{
	struct unwind_stack *stack = repair->stack;
	struct perf_sample *sample = repair->sample;
	const struct skid_sample facts = {
		.model = skid_history__model(repair->history, sample->evsel),
		.ip = sample->ip,
		.retired = sample->misc & PERF_RECORD_MISC_EXACT_IP,
		.late_ip = chain_ip(sample->callchain),
		.branches = perf_sample__branch_entries(sample),
		.nr_branches = usable_branches(sample),
	};
	struct skid_fit fit = { .found = true, .drop = 1 };
	enum skid_start start;
	struct cfi_state state;
	u64 own_cfa, regs_ip;
	bool moved;
	int err;

	if (!facts.model)
		return -ENOMEM;
	if (!cfi_state__init(&state, repair->thread, sample))
		return repair__late_dump(repair, /*moved=*/false);

	/* For IBS, the kernel leaves the IP among the registers alone. */
	own_cfa = code__cfa(&repair->code, sample->ip, &state);
	regs_ip = state.regs[state.arch->pc];
	if (regs_ip != sample->ip) {
		moved = own_cfa != code__cfa(&repair->code, regs_ip, &state);
		return repair__late_dump(repair, moved);
	}

	start = skid_sample__find_start(&facts, &repair->code, repair->history, &state, &fit);
	if (start == SKID_NOWHERE) {
		stack->stop = CALLCHAIN_STOP_BAD_FRAME;
		repair__apply(repair, &(struct skid_fit){}, /*moved=*/false);
		return 0;
	}

	moved = own_cfa != code__cfa(&repair->code, state.regs[state.arch->pc], &state);
	err = start == SKID_AT_CALLER ? repair__unwind_from_caller(repair, &state) :
					repair__unwind_from(repair, &state);
	if (err || stack->nr == repair->first)
		return err;

	repair__note_calls(repair);
	if (start == SKID_AT_CALLER) {
		/* The unknown function is no frame of the stack. */
		if (fit.found && fit.drop - 1 <= stack->nr - repair->first)
			fit.drop--;
		else
			fit = (struct skid_fit){};
	} else if (start != SKID_AT_EVENT) {
		repair__fit(repair, stack->nr - repair->first, &fit);
		/* The IP was only a stand-in, with the same rule as the interrupt's. */
		if (start == SKID_AFTER_BRANCH && !fit.found)
			fit.drop = 1;
	}
	repair__apply(repair, &fit, moved || start == SKID_AT_CALLER);
	return 0;
}
#else
static int repair__dump(const struct repair *repair)
{
	return repair__late_dump(repair, /*moved=*/false);
}
#endif

int skid__get_stack(struct unwind_stack *stack, struct thread *thread, struct perf_sample *sample)
{
	unsigned int limit = stack->max;
	struct repair repair;
	int err;

	/* A sample in the kernel has the registers with which the program entered it. */
	if (sample->cpumode != PERF_RECORD_MISC_USER ||
	    !repair__init(&repair, stack, thread, sample))
		return unwind__get_stack(stack, thread, sample, /*best_effort=*/false);

	/* Frames that are taken off do not count against the limit. */
	repair.first = stack->nr;
	if (limit <= UINT_MAX - SKID_FRAMES_MAX)
		stack->max = limit + SKID_FRAMES_MAX;
	err = repair__dump(&repair);
	unwind_stack__limit(stack, limit);
	return err;
}
