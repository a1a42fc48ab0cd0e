// SPDX-License-Identifier: GPL-2.0
#include "walker/choice.h"

#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "callchain.h"
#include "callchain-read.h"
#include "debug.h"
#include "evsel.h"
#include "record.h"
#include "symbol_conf.h"

int stacks_mode__parse(const char *name)
{
	static const char * const names[] = {
		[STACKS_AUTO] = "auto",
		[STACKS_BPF] = "bpf",
		[STACKS_DUMP] = "dump",
		[STACKS_BOTH] = "both",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name ?: "auto", names[i]))
			return i;
	}
	pr_err("--stacks takes auto, bpf, dump or both, not '%s'.\n", name);
	return -EINVAL;
}

static const char *obstacle_of_build(void)
{
#if !defined(HAVE_BPF_SKEL)
	return "this perf was built without BPF skeletons";
#elif !defined(HAVE_LIBDW_SUPPORT)
	return "this perf was built without libdw";
#elif !defined(__x86_64__)
	return "the BPF walker is for x86-64";
#else
	return NULL;
#endif
}

const char *walk_obstacle__of_options(const struct record_opts *opts, enum stacks_mode mode)
{
	unsigned int size = callchain_param.dump_size;

	if (mode == STACKS_DUMP)
		return "--stacks=dump asks for that";
	if (callchain_param.record_mode != CALLCHAIN_DWARF)
		return "--call-graph asks for no unwinding";
	if (mode == STACKS_AUTO && size && size != DUMP_DEFAULT_BYTES)
		return "--call-graph gives a size for dumps";
	if (!opts->sample_time)
		return "the samples are to have no time";
	if (symbol_conf.unwind_style[0] != UNWIND_STYLE_UNKNOWN &&
	    symbol_conf.unwind_style[0] != UNWIND_STYLE_CFI)
		return "unwind.style names an unwinder that needs dumps";
	return obstacle_of_build();
}

const char *walk_obstacle__of_errno(int err)
{
	switch (err) {
	case EPERM:
		return "BPF is not permitted (it takes root, or CAP_BPF and CAP_PERFMON)";
	case ENOSYS:
		return "this kernel has no BPF";
	case ENOENT:
		return "this kernel has no BTF";
	case ENOMEM:
		return "there is no memory for the BPF walker";
	default:
		return "this kernel rejects the BPF walker (it takes Linux 6.1; -v tells more)";
	}
}

const char *walk_obstacle__of_kind(struct evsel *evsel)
{
	/* A program on a tracepoint runs for every process, and before the event's filter. */
	if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT || evsel__is_probe(evsel) ||
	    evsel__is_bpf_output(evsel))
		return "it is a tracepoint";
	return list_empty(&evsel->bpf_filters) ? NULL : "it has a BPF filter";
}

const char *walk_obstacle__of_event(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (!(attr->sample_type & PERF_SAMPLE_TIME) || !(attr->sample_type & PERF_SAMPLE_TID))
		return "its samples have no time";
	if (attr->sample_stack_user != callchain_param.dump_size &&
	    attr->sample_stack_user != DUMP_DEFAULT_BYTES)
		return "it has a dump size of its own";
	return walk_obstacle__of_kind(evsel);
}
