// SPDX-License-Identifier: GPL-2.0
#include "walker/walker.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <internal/xyarray.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "callchain-origin.h"
#include "callchain-read.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "machine.h"
#include "record.h"
#include "sample.h"
#include "skid/repair.h"
#include "stitch/convert.h"
#include "thread.h"
#include "u64-map.h"
#include "unwind-stack.h"
#include "util/perf_regs.h"
#include "walker/choice.h"
#include "walker/compare.h"
#include "walker/image.h"
#include "walker/program.h"
#include "walker/store.h"
#include "walker/teach.h"

/* In bytes: a sample's own dump. The stepper searches that much of a leaf that has no rule. */
#define TOP_SIZE		1024
/* Likewise: skid repair also reads the frames that a precise event's interrupt came after. */
#define PRECISE_TOP_SIZE	2048
/*
 * Likewise: what the ring buffers are sized for. That gives the recorder time, and an event
 * that turns out to need dumps about what perf record would. 8192 would mean no choice.
 */
#define TUNED_SIZE		8000

/* In steps of nice(1), if that is allowed: the stitcher may take the share of nine threads. */
#define STITCHER_BOOST		10

/**
 * struct walked_events - What the recorder has made of the events, in shared memory.
 * @nr: How many are walked.
 * @dumped: The name of the first that is not, though it needs unwinding.
 * @obstacle: Why, or NULL. A constant has the same address on both sides of a fork().
 */
struct walked_events {
	unsigned int nr;
	char dumped[64];
	const char *obstacle;
};

/**
 * struct walker - One recording's way to take stacks.
 * @mode: What --stacks says.
 * @program: NULL if the way is dumps.
 * @obstacle: Then, why.
 * @events: See there.
 * @walked: In the recorder, the set of the events that get the program.
 * @image: Room for the current sample's walk.
 * @stack: What that unwinds to.
 * @bytes: The size of all walks.
 * @nr_walked: The samples that had a walk.
 * @nr_copied: Of those, the ones for which pages were copied.
 * @nr_different: Of those that had a walk, the ones that their dump contradicts.
 * @nr_unwalked: The samples of walked events that had none.
 */
struct walker {
	enum stacks_mode mode;
	struct walk_program *program;
	const char *obstacle;
	struct walked_events *events;
	struct u64_map walked;
	struct stack_image image;
	struct unwind_stack stack;
	u64 bytes, nr_walked, nr_copied, nr_different, nr_unwalked;
};

/* Returns why the program cannot be had, or NULL. */
static const char *walker__load(struct walker *walker, struct record_opts *opts)
{
	walker->program = walk_program__load();
	if (!walker->program)
		return walk_obstacle__of_errno(errno);

	/* Samples find their walks by time, which --per-thread would otherwise leave out. */
	opts->sample_time_set = true;
	if (!walker->program->exact_times && opts->clockid != CLOCK_MONOTONIC) {
		walk_program__delete(walker->program);
		walker->program = NULL;
		return "before Linux 6.3, the BPF walker needs CLOCK_MONOTONIC";
	}
	return NULL;
}

static bool evlist__is_walkable(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (walk_obstacle__of_kind(evsel))
			return false;
	}
	return true;
}

struct walker *walker__new(const char *mode_name, struct record_opts *opts, struct evlist *evlist)
{
	int mode = stacks_mode__parse(mode_name);
	struct walker *walker;
	void *events;

	if (mode < 0)
		return NULL;

	events = mmap(NULL, sizeof(*walker->events), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	walker = events != MAP_FAILED ? zalloc(sizeof(*walker)) : NULL;
	if (!walker) {
		pr_err("Out of memory.\n");
		return NULL;
	}

	walker->mode = mode;
	walker->events = events;
	unwind_stack__init(&walker->stack, CALLCHAIN_STITCH_MAX_STACK);
	walker->obstacle = walk_obstacle__of_options(opts, mode) ?: walker__load(walker, opts);
	if (walker->obstacle && (mode == STACKS_BPF || mode == STACKS_BOTH)) {
		pr_err("Cannot walk stacks in the kernel, because %s.\n", walker->obstacle);
		walker__delete(walker);
		return NULL;
	}

	/* -u is -a with a BPF filter that has yet to be added. */
	if (walker->program && mode != STACKS_BOTH && !opts->target.system_wide &&
	    evlist__is_walkable(evlist))
		callchain_param.dump_size = TUNED_SIZE;
	return walker;
}

void walker__delete(struct walker *walker)
{
	if (!walker)
		return;

	walk_program__delete(walker->program);
	munmap(walker->events, sizeof(*walker->events));
	u64_map__exit(&walker->walked);
	stack_image__exit(&walker->image);
	unwind_stack__exit(&walker->stack);
	free(walker);
}

static u32 top_size(const struct perf_event_attr *attr)
{
	return attr->precise_ip ? PRECISE_TOP_SIZE : TOP_SIZE;
}

void walker__configure(struct walker *walker, struct evlist *evlist)
{
	struct walked_events *events = walker->events;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;
		const char *obstacle;

		/* The members of a group whose leader samples for them have no period. */
		if (!walker->program || !(attr->sample_type & PERF_SAMPLE_STACK_USER) ||
		    !attr->sample_period || evsel__is_dummy_event(evsel))
			continue;

		obstacle = walk_obstacle__of_event(evsel);
		if (obstacle && !events->obstacle) {
			scnprintf(events->dumped, sizeof(events->dumped), "%s", evsel__name(evsel));
			events->obstacle = obstacle;
		}
		if (obstacle)
			continue;

		if (u64_map__set(&walker->walked, (unsigned long)evsel, evsel))
			continue;

		events->nr++;
		if (walker->mode != STACKS_BOTH)
			attr->sample_stack_user = evsel->precise_max ? PRECISE_TOP_SIZE :
								       top_size(attr);
	}
}

static int evsel__set_bpf(struct evsel *evsel, int program_fd)
{
	struct xyarray *fds = evsel->core.fd;

	for (int cpu = 0; cpu < xyarray__max_x(fds); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(fds); thread++) {
			int fd = *(int *)xyarray__entry(fds, cpu, thread);

			if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, program_fd))
				return -errno;
		}
	}
	return 0;
}

int walker__attach(struct walker *walker, struct evlist *evlist)
{
	const struct walked_events *events = walker->events;
	struct evsel *evsel;

	if ((walker->mode == STACKS_BPF || walker->mode == STACKS_BOTH) && !events->nr) {
		pr_err("Cannot walk the stacks of any event: %s.\n",
		       events->obstacle ?: "none takes them from a stack dump");
		return -EINVAL;
	}

	evlist__for_each_entry(evlist, evsel) {
		int err;

		if (!walker__walks(walker, evsel))
			continue;

		err = evsel__set_bpf(evsel, walker->program->fd);
		if (err) {
			pr_err("Cannot give %s the BPF walker: %m. Try --stacks=dump.\n",
			       evsel__name(evsel));
			return err;
		}
	}
	return 0;
}

int walker__listen(struct walker *walker)
{
	int err;

	if (!walker->program)
		return 0;

	/* Among busy threads, a stitcher that waits its turn teaches late, and gets more pages. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - STITCHER_BOOST);
	err = walk_program__listen(walker->program);
	errno = -err;
	if (err)
		pr_err("Cannot read from the BPF walker: %m\n");
	return err;
}

static int unwind_anew(struct unwind_stack *stack, struct thread *thread,
		       struct perf_sample *sample)
{
	stack->nr = 0;
	stack->stop = CALLCHAIN_STOP_ROOT;
	stack->cut = CALLCHAIN_CUT_UNKNOWN;
	return skid__get_stack(stack, thread, sample);
}

static int walker__unwind_walk(struct walker *walker, const struct kernel_walk *walk,
			       struct thread *thread, struct perf_sample *sample)
{
	const struct stack_dump own = sample->user_stack;
	struct unwind_stack *stack = &walker->stack;
	struct stack_dump top = own;
	int err;

	top.size = min_t(u64, own.size, top_size(&sample->evsel->core.attr));
	err = stack_image__draw(&walker->image, walk, &top, &sample->user_stack);
	if (err)
		return err;

	err = unwind_anew(stack, thread, sample);
	stack_image__erase(&walker->image, walk, &top);
	sample->user_stack = own;

	if (stack->stop == CALLCHAIN_STOP_DUMP_END)
		stack->cut = walk->end.flags & WALK_TRUNCATED ? CALLCHAIN_CUT_LARGEST :
								CALLCHAIN_CUT_ABSENT;
	if (!err && sample->user_regs->abi != PERF_SAMPLE_REGS_ABI_32)
		walk_rules__teach(walker->program->rules, &walk->end, thread__maps(thread), stack);
	return err;
}

static int walker__compare(struct walker *walker, const struct kernel_walk *walk,
			   struct thread *thread, struct perf_sample *sample)
{
	struct unwind_stack dumped;
	int err;

	unwind_stack__init(&dumped, CALLCHAIN_STITCH_MAX_STACK);
	err = unwind_anew(&dumped, thread, sample);
	if (!err && !unwind_stack__bears_out(&dumped, walk->end.sp + sample->user_stack.size,
					     &walker->stack))
		walker->nr_different++;
	unwind_stack__exit(&dumped);
	return err;
}

/* The recorder's events are not the stitcher's, which has only their attributes. */
static bool walker__may_have_walked(const struct walker *walker, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->core.attr;

	return walker->program && perf_sample__has_dump(sample) &&
	       attr->type != PERF_TYPE_TRACEPOINT &&
	       (walker->mode == STACKS_BOTH || attr->sample_stack_user <= PRECISE_TOP_SIZE);
}

int walker__take(struct walker *walker, const struct perf_sample *sample, struct kernel_walk **walk)
{
	struct walk_id id = { .time = sample->time, .tid = sample->tid };
	int err;

	*walk = NULL;
	if (!walker__may_have_walked(walker, sample) ||
	    perf_reg_value(&id.ip, sample->user_regs, perf_arch_reg_ip(EM_X86_64)) ||
	    perf_reg_value(&id.sp, sample->user_regs, perf_arch_reg_sp(EM_X86_64)))
		return 0;

	err = walk_program__take(walker->program, &id, walk);
	if (*walk)
		walker->bytes += (*walk)->size;
	else if (sample->user_stack.size && !walker->events->obstacle)
		walker->nr_unwalked++;
	return err;
}

int walker__unwind(struct walker *walker, const struct kernel_walk *walk,
		   struct perf_sample *sample, struct machine *machine)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	int err = thread ? walker__unwind_walk(walker, walk, thread, sample) : -ENOMEM;

	if (!err && walker->mode == STACKS_BOTH)
		err = walker__compare(walker, walk, thread, sample);
	if (!err) {
		sample->user_frames = &walker->stack;
		walker->nr_walked++;
		walker->nr_copied += !!(walk->end.flags & WALK_COPIED);
	}
	thread__put(thread);
	return err;
}

bool walker__walks(const struct walker *walker, const struct evsel *evsel)
{
	return u64_map__find(&walker->walked, (unsigned long)evsel);
}

void walker__finish(const struct walker *walker, struct callchain_convert_stats *stats)
{
	u64 dropped = walker->program ? *walker->program->nr_dropped : 0;
	const struct walked_events *events = walker->events;

	stats->bytes_in += walker->bytes;

	if (!quiet && walker->obstacle && callchain_param.record_mode == CALLCHAIN_DWARF)
		fprintf(stderr, "Stacks were dumped, because %s.\n", walker->obstacle);
	if (!quiet && events->nr)
		fprintf(stderr, "Stacks were walked in the kernel with BPF; %" PRIu64 " of %" PRIu64
			" had pages copied.\n", walker->nr_copied, walker->nr_walked);
	if (!quiet && events->obstacle)
		fprintf(stderr, "The stacks of %s were dumped, because %s.\n", events->dumped,
			events->obstacle);
	if (dropped)
		fprintf(stderr,
			"Lost %" PRIu64 " samples (%.1f%%): the walker's ring buffers were full.\n"
			"Sample less often (-F, -c), or take dumps (--stacks=dump).\n",
			dropped, 100.0 * dropped / (stats->samples + stats->lost + dropped));
	if (walker->nr_unwalked)
		pr_warning("The kernel did not walk %" PRIu64 " samples, so their stacks may be cut. --stacks=dump does without.\n",
			   walker->nr_unwalked);
	if (walker->mode == STACKS_BOTH)
		fprintf(stderr, "%" PRIu64 " of %" PRIu64 " walked stacks differ from their dumps.\n",
			walker->nr_different, walker->nr_walked);
}
