// SPDX-License-Identifier: GPL-2.0
/* The tool that rewrites samples, with callchains in place of their stack dumps. */
#include "stitch/convert-internal.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/err.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "callchain-origin.h"
#include "callchain-read.h"
#include "data-rewrite/describe.h"
#include "data-rewrite/jit-names.h"
#include "data-rewrite/writer.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "machine.h"
#include "salvage.h"
#include "scout/scouts.h"
#include "session.h"
#include "stitch/census.h"
#include "stitch/late-chain.h"
#include "stitch/probe.h"
#include "stitch/queue.h"
#include "symbol.h"
#include "synthetic-events.h"
#include "thread.h"
#include "tool.h"
#include "u64-map.h"
#include "unwind.h"
#include "unwind-cfi/arch.h"
#include "unwind-cfi/stepper.h"

/* A pipe's records are copied to be sorted. Without rounds, this is what bounds that. */
#define SORT_MAX_BYTES	(64UL << 20)

/* With less memory than this to spare at the end, some allocation has probably failed. */
#define HEADROOM_BYTES	(32UL << 20)

#define FIELDS_BEFORE_CALLCHAIN								\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |	\
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |	\
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ)

static struct converter *to_converter(const struct perf_tool *tool)
{
	return container_of(tool, struct converter, tool);
}

/* Where the records are of the CPU's call stack, they are the callers, and stay. */
static bool converter__drops_branches(const struct converter *conv,
				      const struct perf_event_attr *attr)
{
	return conv->opts->no_branches && (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	       !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

static void convert_attr(const struct data_describer *desc, struct perf_event_attr *attr)
{
	if (converter__drops_branches(container_of(desc, struct converter, desc), attr)) {
		attr->sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = 0;
	}

	attr->defer_callchain = 0;
	attr->defer_output = 0;
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;

	attr->sample_type &= ~(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER);
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
	attr->exclude_callchain_user = 0;
}

/* A recording with nothing to rewrite is copied in its own order, and so stays as it is. */
static void converter__see_events(struct converter *conv, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		conv->has_dumps |= evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER;
		conv->has_deferred |= evsel->core.attr.defer_callchain;
		conv->has_late_chains |= evsel__has_late_chains(evsel);
	}
	if (conv->has_late_chains &&
	    perf_session__is_stitched(conv->desc.session, /*from_dumps=*/false))
		conv->has_late_chains = false;

	conv->tool.ordered_events = (conv->has_dumps || conv->has_deferred ||
				     conv->has_late_chains) &&
				    evlist__first(evlist)->core.attr.sample_id_all;
}

static bool perf_sample__has_time(const struct perf_sample *sample)
{
	return sample->time != 0 && sample->time != (u64)-1;
}

u64 sample__join_key(const struct perf_sample *sample)
{
	/* Without a time, only the place in the file tells samples apart. */
	u64 when = perf_sample__has_time(sample) ? sample->time : sample->file_offset;

	return u64_map__key(u64_map__key(when, sample->tid), sample->ip);
}

/* Copy the first @nr entries of the sample's chain, with deferred frames as ordinary ones. */
static void copy_chain(struct ip_callchain *chain, const struct perf_sample *sample, u64 nr)
{
	for (chain->nr = 0; chain->nr < nr; chain->nr++) {
		u64 ip = sample->callchain->ips[chain->nr];

		/* What follows a marker whose frames never came is a cookie. */
		if (ip == PERF_CONTEXT_USER_DEFERRED && !sample->merged_callchain)
			break;
		chain->ips[chain->nr] = ip == PERF_CONTEXT_USER_DEFERRED ? PERF_CONTEXT_USER : ip;
	}
	if (!chain->nr && sample->cpumode == PERF_RECORD_MISC_KERNEL) {
		chain->ips[chain->nr++] = PERF_CONTEXT_KERNEL;
		chain->ips[chain->nr++] = sample->ip;
	}
}

static void converter__count(struct converter *conv, enum callchain_stop stop)
{
	conv->stats->stacks += conv->members;
	if (stop == CALLCHAIN_STOP_ROOT) {
		conv->stats->whole_before += conv->members;
		conv->stats->whole += conv->members;
	}
}

static int converter__count_undumped(struct converter *conv, struct perf_sample *sample,
				     struct machine *machine)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	bool inline_name = symbol_conf.inline_name;
	struct thread *thread;
	int err;

	if (!cursor)
		return -ENOMEM;

	/* Inlined functions make no stack whole, and are slow to find. */
	symbol_conf.inline_name = false;
	err = perf_sample__resolve_stack(sample, machine, cursor, &thread);
	symbol_conf.inline_name = inline_name;
	converter__count(conv, cursor->stop);
	callchain_cursor_reset(cursor);
	thread__put(thread);
	return err;
}

/* Append the unwound user space frames to @chain, in at most @room entries. */
static int converter__unwind(struct converter *conv, struct perf_sample *sample,
			     struct machine *machine, struct ip_callchain *chain, u64 room,
			     struct cut_sample *cut)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	struct unwind_stack stack;
	int err;

	if (!thread)
		return -ENOMEM;

	unwind_stack__init(&stack, CALLCHAIN_STITCH_MAX_STACK);
	err = unwind__sample(&stack, thread, sample, /*symbols=*/false);
	if (!err && conv->opts->join)
		err = cut_sample__init(cut, conv->join, thread, sample, &stack);
	if (!err && conv->opts->unwound)
		conv->opts->unwound(conv->opts->arg, conv->join, thread, sample, &stack,
				    &cut->point);

	chain->nr += callchain__encode(&stack, chain->ips + chain->nr, room);
	if (!ip_callchain__is_stitched(chain))
		cut_sample__exit(cut);

	converter__count(conv, stack.stop);

	unwind_stack__exit(&stack);
	thread__put(thread);
	return err;
}

static int converter__rewrite(struct converter *conv, union perf_event *event,
			      struct perf_sample *sample, struct machine *machine)
{
	struct perf_event_attr attr = sample->evsel->core.attr;
	struct ip_callchain *chain = (void *)conv->chain, *recorded = sample->callchain;
	union perf_event *out = (void *)conv->event;
	bool dump = perf_sample__has_dump(sample);
	struct cut_sample cut = {};
	struct perf_sample copy;
	size_t size, offset;
	u64 room, nr_kept = 0;
	int err;

	convert_attr(&conv->desc, &attr);
	if (recorded)
		nr_kept = dump ? ip_callchain__user_start(recorded) : recorded->nr;
	copy_chain(chain, sample, nr_kept);
	if (!chain->nr && !dump) {
		chain->ips[chain->nr++] = PERF_CONTEXT_USER;
		chain->ips[chain->nr++] = sample->ip;
	}

	copy = *sample;
	copy.callchain = chain;
	size = perf_event__sample_event_size(&copy, attr.sample_type, attr.read_format,
					     attr.branch_sample_type);
	if (size > UINT16_MAX) {
		pr_err("The sample at offset %#" PRIx64 " does not fit in a record.\n",
		       sample->file_offset);
		return -E2BIG;
	}

	if (dump) {
		room = (UINT16_MAX - size) / sizeof(u64);
		size -= chain->nr * sizeof(u64);
		err = converter__unwind(conv, sample, machine, chain, room, &cut);
		if (err)
			return err;
		size += chain->nr * sizeof(u64);
	}

	out->header = event->header;
	out->header.size = size;
	err = perf_event__synthesize_sample(out, attr.sample_type, attr.read_format,
					    attr.branch_sample_type, &copy);
	if (err) {
		cut_sample__exit(&cut);
		return err;
	}
	if (!cut.point.site)
		return callchain_queue__add(conv->queue, out);

	if (!callchain_queue__bytes(conv->queue))
		conv->queue_offset = data_writer__size(conv->desc.writer);

	offset = perf_event__sample_event_size(&copy, attr.sample_type & FIELDS_BEFORE_CALLCHAIN,
					       attr.read_format, 0);
	return callchain_queue__add_cut(conv->queue, out, offset, &cut, sample__join_key(sample),
					conv->members);
}

/* Returns 1 if the sample's skid was repaired and it has been written, else 0 or an error. */
static int converter__mend(struct converter *conv, union perf_event *event,
			   const struct perf_sample *sample, struct machine *machine)
{
	struct ip_callchain *chain = (void *)conv->mended;
	struct perf_sample copy = *sample;
	int ret = perf_sample__mend_late_chain(&copy, machine, chain, ARRAY_SIZE(conv->mended) - 1);

	if (ret <= 0)
		return ret;

	conv->stats->mended++;
	copy.callchain = chain;
	return converter__rewrite(conv, event, &copy, machine) ?: 1;
}

static int converter__admit(struct converter *conv, const union perf_event *event,
			    const struct perf_sample *sample)
{
	const struct callchain_convert_opts *opts = conv->opts;

	if (!opts->admit)
		return 0;
	return opts->admit(opts->arg, conv, event, sample, &conv->desc.session->machines.host);
}

/* Returns 0, CONVERT_SKIP or a negative errno. */
static int converter__show(struct converter *conv, union perf_event *event,
			   struct perf_sample *sample, struct machine *machine)
{
	const struct callchain_convert_opts *opts = conv->opts;
	int err = opts->see ? opts->see(opts->arg, conv, event, sample, machine) : 0;

	return err ?: converter__admit(conv, event, sample);
}

static void converter__count_sample(struct converter *conv, const struct perf_sample *sample)
{
	conv->stats->samples++;
	if (sample->evsel->core.attr.sample_type & PERF_SAMPLE_TIME) {
		conv->times[0] = min(conv->times[0] ?: sample->time, sample->time);
		conv->times[1] = max(conv->times[1], sample->time);
	}
}

int converter__add_sample(struct converter *conv, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	int err = converter__admit(conv, event, sample);

	if (err)
		return min(err, 0);

	converter__count_sample(conv, sample);
	/* It is none of the stacks that the summary counts. */
	conv->members = 0;
	conv->stats->added++;
	return converter__rewrite(conv, event, sample, machine);
}

int converter__add_record(struct converter *conv, const union perf_event *event)
{
	return callchain_queue__add(conv->queue, event);
}

static int convert_sample(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct converter *conv = to_converter(tool);
	u64 type = sample->evsel->core.attr.sample_type;
	int err = converter__show(conv, event, sample, machine);

	if (err)
		return min(err, 0);

	converter__count_sample(conv, sample);
	conv->stats->bytes_in += event->header.size;

	conv->members = perf_sample__count_members(sample);
	if (conv->opts->count_all && conv->has_dumps && !perf_sample__has_dump(sample)) {
		err = converter__count_undumped(conv, sample, machine);
		if (err)
			return err;
	}

	err = conv->has_late_chains ? converter__mend(conv, event, sample, machine) : 0;
	if (err)
		return err < 0 ? err : 0;

	if (!(type & PERF_SAMPLE_STACK_USER) && !sample->deferred_callchain &&
	    !sample->merged_callchain &&
	    !converter__drops_branches(conv, &sample->evsel->core.attr))
		return callchain_queue__add(conv->queue, event);

	return converter__rewrite(conv, event, sample, machine);
}

/* Unwinding by rules reads no memory but the stack, and never enters the kernel. */
static bool converter__needs_map(struct converter *conv, const union perf_event *event)
{
	u16 misc = event->header.misc;

	if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		return false;

	return !(misc & PERF_RECORD_MISC_MMAP_DATA) ||
	       symbol_conf.unwind_style[0] != UNWIND_STYLE_CFI ||
	       !unwind_arch__find(perf_env__e_machine(perf_session__env(conv->desc.session), NULL));
}

/*
 * The reader of a pipe needs a process's names before its samples. A piped input
 * may be of a process that is still adding names, so those wait for the end.
 */
static int converter__send_jit_names(struct converter *conv, const union perf_event *event,
				     struct machine *machine)
{
	if (!conv->opts->output || !data_writer__is_pipe(conv->desc.writer) ||
	    perf_data__is_pipe(conv->desc.session->data))
		return 0;

	/* The pid comes first in all of these records. */
	return data_writer__jit_names(conv->desc.writer, machine, event->fork.pid);
}

static int convert_event(const struct perf_tool *tool, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine)
{
	struct converter *conv = to_converter(tool);
	int err = converter__show(conv, event, sample, machine);

	if (err)
		return min(err, 0);

	conv->stats->bytes_in += event->header.size;
	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!converter__needs_map(conv, event))
			break;
		fallthrough;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		err = machine__process_event(machine, event, sample) ?:
		      converter__send_jit_names(conv, event, machine);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		lost_samples__add(&conv->lost, event);
		break;
	default:
		break;
	}
	return err ?: callchain_queue__add(conv->queue, event);
}

static int copy_record(const struct perf_tool *tool, struct perf_session *session __maybe_unused,
		       union perf_event *event)
{
	struct converter *conv = to_converter(tool);
	int err = converter__admit(conv, event, /*sample=*/NULL);

	return err ? min(err, 0) : callchain_queue__add(conv->queue, event);
}

static int describe(const struct perf_tool *tool, struct perf_session *session __maybe_unused,
		    union perf_event *event)
{
	struct converter *conv = to_converter(tool);

	return callchain_queue__flush(conv->queue) ?: data_describer__record(&conv->desc, event);
}

static int describe_attr(const struct perf_tool *tool, union perf_event *event,
			 struct evlist **evlist)
{
	struct converter *conv = to_converter(tool);
	int err = describe(tool, conv->desc.session, event);

	if (!err)
		converter__see_events(conv, *evlist);
	return err;
}

static int update_event(const struct perf_tool *tool, union perf_event *event,
			struct evlist **evlist)
{
	return perf_event__process_event_update(tool, event, evlist) ?:
	       copy_record(tool, NULL, event);
}

static int index_ids(const struct perf_tool *tool, struct perf_session *session,
		     union perf_event *event)
{
	return perf_event__process_id_index(tool, session, event) ?: copy_record(tool, NULL, event);
}

static int finish_round(const struct perf_tool *tool, union perf_event *event,
			struct ordered_events *oe)
{
	int err = perf_event__process_finished_round(tool, event, oe);

	/* A sample that waited for its deferred callchain comes out after its round. */
	return err || to_converter(tool)->has_deferred ? err : copy_record(tool, NULL, event);
}

static s64 refuse_auxtrace(const struct perf_tool *tool __maybe_unused,
			   struct perf_session *session __maybe_unused,
			   union perf_event *event __maybe_unused)
{
	pr_err("The input has an AUX trace, which cannot be rewritten.\n"
	       "Turn it into samples first, with 'perf inject --itrace --strip'.\n");
	return -EOPNOTSUPP;
}

static void converter__init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->dont_split_sample_group = true;
	tool->merge_deferred_callchains = true;
	tool->no_warn = true;

	tool->sample		= convert_sample;
	tool->read		= convert_event;
	tool->mmap		= convert_event;
	tool->mmap2		= convert_event;
	tool->comm		= convert_event;
	tool->namespaces	= convert_event;
	tool->cgroup		= convert_event;
	tool->fork		= convert_event;
	tool->exit		= convert_event;
	tool->lost		= convert_event;
	tool->lost_samples	= convert_event;
	tool->aux		= convert_event;
	tool->itrace_start	= convert_event;
	tool->aux_output_hw_id	= convert_event;
	tool->context_switch	= convert_event;
	tool->throttle		= convert_event;
	tool->unthrottle	= convert_event;
	tool->ksymbol		= convert_event;
	tool->bpf		= convert_event;
	tool->text_poke		= convert_event;

	tool->attr		= describe_attr;
	tool->feature		= describe;
	tool->build_id		= describe;
	tool->tracing_data	= describe;
	tool->event_update	= update_event;
	tool->id_index		= index_ids;
	tool->finished_round	= finish_round;

	tool->auxtrace_info	= copy_record;
	tool->auxtrace_error	= copy_record;
	tool->time_conv		= copy_record;
	tool->thread_map	= copy_record;
	tool->cpu_map		= copy_record;
	tool->stat_config	= copy_record;
	tool->stat		= copy_record;
	tool->stat_round	= copy_record;
	tool->finished_init	= copy_record;
	tool->bpf_metadata	= copy_record;
	tool->schedstat_cpu	= copy_record;
	tool->schedstat_domain	= copy_record;
}

static int queue_joined(void *arg, u64 key, unsigned int members, const struct unwind_stack *stack)
{
	struct converter *conv = arg;

	if (stack->stop == CALLCHAIN_STOP_ROOT)
		conv->stats->whole += members;
	return conv->opts->joined ? conv->opts->joined(conv->opts->arg, key, stack) : 0;
}

/* A binary or a table that could not be loaded only ends stacks, as one that is absent does. */
static bool converter__may_have_starved(const struct converter *conv)
{
	void *room;

	if (conv->stats->whole_before == conv->stats->stacks)
		return false;

	room = mmap(NULL, HEADROOM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
	if (room == MAP_FAILED)
		return true;
	munmap(room, HEADROOM_BYTES);
	return false;
}

static int converter__run(struct converter *conv)
{
	static const struct callchain_queue_ops ops = { converter__write_queued, queue_joined };
	struct perf_session *session = conv->desc.session;
	const struct callchain_convert_opts *opts = conv->opts;
	bool is_described = false;
	int err;

	conv->join = callchain_join__new();
	conv->queue = callchain_queue__new(conv->join, &ops, conv);
	if (!conv->join || !conv->queue || zstd_init(&session->zstd_data, 0))
		return -ENOMEM;

	err = converter__check_output(conv);
	if (err)
		return err;

	conv->desc.writer = data_writer__new(opts->output ?: "/dev/null");
	if (!conv->desc.writer)
		return -EIO;

	if (!perf_data__is_pipe(session->data))
		converter__see_events(conv, session->evlist);
	ordered_events__set_alloc_size(&session->ordered_events, SORT_MAX_BYTES);

	perf_session__allow_scouts(session, /*data_maps=*/false);
	salvage__watch_input(session->data, data_writer__temp_path(conv->desc.writer));
	err = data_describer__header(&conv->desc) ?: perf_session__process_events(session);
	err = salvage__unwatch_input() ?: err;
	if (!err && session_done()) {
		pr_err("Interrupted.\n");
		err = -EINTR;
	}
	if (!err && !evlist__nr_entries(session->evlist)) {
		pr_err("The input has no events.\n");
		err = -EINVAL;
	}
	if (!err && opts->need_dumps && !conv->has_dumps) {
		pr_err("--convert-callchain requires DWARF call graph.\n");
		err = -EINVAL;
	}
	err = err ?: callchain_queue__flush(conv->queue);
	if (!err && converter__may_have_starved(conv))
		err = -ENOMEM;
	if (!err) {
		is_described = true;
		err = converter__describe_end(conv, /*is_last=*/true) ?:
		      converter__close_file(conv);
	}
	if (err && opts->is_live && conv->stats->samples)
		converter__rescue(conv, is_described);

	conv->stats->lost_in_ring = conv->lost.in_ring;
	conv->stats->lost = lost_samples__count(&conv->lost);
	conv->stats->bytes_in = perf_data__size(session->data) ?: conv->stats->bytes_in;
	return err;
}

static void on_signal(int sig __maybe_unused)
{
	session_done = 1;
}

void callchain_convert__catch_signals(void (*handler)(int))
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	/* The default has no SA_RESTART, so that a read from an idle pipe ends too. */
	struct sigaction stop = {
		.sa_handler = handler ?: on_signal,
		.sa_flags = handler ? SA_RESTART : 0,
	}, old;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		/* Under nohup, a hangup stays ignored. */
		if (signals[i] != SIGHUP || sigaction(SIGHUP, NULL, &old) ||
		    old.sa_handler != SIG_IGN)
			sigaction(signals[i], &stop, NULL);
	}
}

/* Every other failure is told where it is met. */
static int explain(int err)
{
	if (err == -ENOMEM)
		pr_err("Not enough memory. See 'ulimit -v', and any limit of the cgroup.\n");
	return err;
}

int callchain_convert(struct perf_data *input, const struct callchain_convert_opts *opts,
		      struct callchain_convert_stats *stats)
{
	struct converter *conv = zalloc(sizeof(*conv));
	struct perf_session *session;
	int err;

	if (!conv)
		return explain(-ENOMEM);

	memset(stats, 0, sizeof(*stats));
	conv->opts = opts;
	conv->stats = stats;
	conv->desc.edit_attr = convert_attr;
	converter__init_tool(&conv->tool);
	if (opts->output)
		conv->tool.auxtrace = refuse_auxtrace;
	unwind__default_styles();
	/* Only a name tells that a chain of frame pointers is whole. */
	symbol__elf_init();

	session = perf_session__new(input, &conv->tool);
	if (IS_ERR(session)) {
		free(conv);
		return explain(PTR_ERR(session));
	}

	/* Let a write past the limit on file size fail like any other. */
	if (opts->output)
		signal(SIGXFSZ, SIG_IGN);

	conv->desc.session = session;
	err = explain(converter__run(conv));

	data_writer__delete(conv->desc.writer);
	if (opts->exiting && perf_session__abandon(session))
		return err;

	callchain_queue__delete(conv->queue);
	callchain_join__delete(conv->join);
	zstd_fini(&session->zstd_data);
	perf_session__delete(session);
	free(conv);
	return err;
}
