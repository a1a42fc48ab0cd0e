// SPDX-License-Identifier: GPL-2.0
#include "stitch/join-sample.h"

#include <linux/kernel.h>

#include "code/call-site.h"
#include "code/calls.h"
#include "code/targets.h"
#include "comm.h"
#include "debug.h"
#include "dso-image.h"
#include "maps.h"
#include "thread.h"
#include "u64-map.h"
#include "unwind-cfi/rule.h"

#ifdef HAVE_LIBDW_SUPPORT
/*
 * In bytes: a larger file is not searched for calls. At about a millisecond for each
 * megabyte, libLLVM would take longer than all the rest of a compiler's recording.
 */
#define SEARCHED_CODE_MAX	(8 * 1024 * 1024)

/* A function with more calls than this is taken to make one through a pointer. */
#define FUNC_CALLS_MAX		256

static const struct code *to_code(const struct join_graph *graph)
{
	return &container_of(graph, const struct cut_sample, graph)->code;
}

static bool is_direct(const struct join_graph *graph, u64 ra)
{
	return maps__call_before(to_code(graph)->maps, ra, /*target=*/NULL) == CALL_DIRECT;
}

static bool calls_pointer(const struct join_graph *graph, u64 func)
{
	u64 ras[FUNC_CALLS_MAX];
	unsigned int nr = code__calls_in(to_code(graph), func, /*tail_calls=*/false, ras,
					 FUNC_CALLS_MAX);

	for (unsigned int i = 0; i < nr; i++) {
		if (i == FUNC_CALLS_MAX || !is_direct(graph, ras[i]))
			return true;
	}
	/* It makes at least the call that samples show, so its code could not be read. */
	return nr == 0;
}

static bool same_file(const struct join_graph *graph, u64 a, u64 b)
{
	u64 bias;

	return code__image(to_code(graph), a, &bias) == code__image(to_code(graph), b, &bias);
}

static bool is_searched(const struct code *code, u64 addr)
{
	u64 bias;
	const struct dso_image *image = code__image(code, addr, &bias);

	return image && dso_image__code_size(image) <= SEARCHED_CODE_MAX;
}

/* List the calls to @target that are in the same function as the one before @ra. */
static unsigned int calls_beside(const struct code *code, u64 ra, u64 target, u64 *ras,
				 unsigned int max)
{
	struct cfi_lookup at = code__lookup(code, ra - 1);
	const struct dso_image *image;
	unsigned int nr;
	u64 bias;

	image = at.func ? code__image(code, ra - 1, &bias) : NULL;
	if (!image)
		return 0;

	nr = dso_image__find_calls(image, at.func - bias, cfi_lookup__func_end(&at) - bias,
				   target - bias, ras, max);
	for (unsigned int i = 0; i < min(nr, max); i++)
		ras[i] += bias;
	return nr;
}

static unsigned int other_calls(const struct join_graph *graph, u64 func, u64 ra, u64 *ras,
				unsigned int max)
{
	const struct code *code = to_code(graph);
	unsigned int nr = 0;
	u64 target;

	if (is_searched(code, func))
		nr = code__calls_to(code, func, ras, max);
	if (nr > max || !ra || maps__call_before(code->maps, ra, &target) != CALL_DIRECT)
		return nr;

	if (!is_searched(code, ra - 1))
		return nr + calls_beside(code, ra, target, ras + nr, max - nr);

	/* The call may lead there by way of the PLT, as others from that file then do. */
	if (target != func && !code__callee(code, ra))
		nr += code__calls_to(code, target, ras + nr, max - nr);
	return nr;
}

/* The size of the frame that makes the call before @ra, whose rule is @rule; 0 if unknown. */
static u32 frame_size(const struct code *code, u64 ra, const struct cfi_rule *rule)
{
	if (rule && cfi_rule__follows_sp(rule, code->arch))
		return rule->cfa_offset;
	if (!rule || !is_searched(code, ra - 1))
		return 0;

	/* A table that goes by the frame pointer does not tell it. */
	rule = maps__cfi_second_opinion(code->maps, code->arch, ra - 1).rule;
	return rule ? rule->height : 0;
}

static bool describe(const struct join_graph *graph, u64 func, u64 ra, struct join_caller *caller)
{
	const struct code *code = to_code(graph);
	struct cfi_lookup at = code__lookup(code, ra - 1);

	/*
	 * It may have been seen in another process. Where any call is there, take it for
	 * a rival: following its tail calls to make sure took a third of clang's time.
	 */
	if (at.stop == CALLCHAIN_STOP_BAD_FRAME ||
	    (maps__call_before(code->maps, ra, /*target=*/NULL) == CALL_NONE &&
	     code__rules_out(code, ra, func)))
		return false;

	*caller = (struct join_caller){ .func = at.func, .size = frame_size(code, ra, at.rule) };
	return true;
}

static const struct join_graph code_graph = {
	.is_direct = is_direct,
	.calls_pointer = calls_pointer,
	.same_file = same_file,
	.other_calls = other_calls,
	.describe = describe,
};
#else
static const struct join_graph code_graph;
#endif

int cut_sample__init(struct cut_sample *cut, struct callchain_join *join, struct thread *thread,
		     const struct perf_sample *sample, const struct unwind_stack *stack)
{
	/* A thread ID is used again after an exit, and a stack after an exec. */
	u64 id = u64_map__key(thread__exec_comm(thread)->start, thread__tid(thread));
	int err;

#ifndef HAVE_LIBDW_SUPPORT
	/* No frame has a CFA. */
	if (stack->stop == CALLCHAIN_STOP_DUMP_END)
		pr_warning_once("This perf was built without libdw, so it joins no cut stack.\n");
#endif
	*cut = (struct cut_sample){ .graph = code_graph };
	err = callchain_join__learn(join, id, stack, &cut->point);
	if (err || !cut->point.site)
		return err;

	cut->code.arch = unwind_arch__find(unwind__e_machine(thread, sample));
	if (cut->code.arch)
		cut->code.maps = maps__get(thread__maps(thread));
	else
		cut->point.site = NULL;
	return 0;
}

void cut_sample__exit(struct cut_sample *cut)
{
	maps__zput(cut->code.maps);
	cut->point.site = NULL;
}
