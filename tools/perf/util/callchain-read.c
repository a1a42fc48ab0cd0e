// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's callchain is bare addresses. Work out which of them are return
 * addresses, and why the chain ends.
 */
#include "callchain-read.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "addr_location.h"
#include "arm64-frame-pointer-unwind-support.h"
#include "callchain.h"
#include "debug.h"
#include "event.h"
#include "evsel.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "unwind-cfi/arch.h"
#include "unwind-stack.h"

/* Start-up code keeps no frame pointer, so up to this many entries follow a root. */
#define ROOT_SLACK	3

u64 ip_callchain__user_start(const struct ip_callchain *chain)
{
	u64 i = 0;

	while (i < chain->nr && chain->ips[i] != PERF_CONTEXT_USER &&
	       chain->ips[i] != PERF_CONTEXT_USER_DEFERRED)
		i++;
	return i;
}

bool perf_sample__has_dump(const struct perf_sample *sample)
{
	/*
	 * Even an empty dump is better than the kernel's chain alone, which nothing
	 * checks. The dump of a stack that is just growing is empty, for one.
	 */
	return (sample->evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER) &&
	       sample->user_regs && sample->user_regs->regs;
}

static const char *frame_name(struct thread *thread, const struct unwind_frame *frame)
{
	struct addr_location al;
	struct symbol *sym;

	addr_location__init(&al);
	sym = thread__find_symbol(thread, frame->cpumode, unwind_frame__lookup_ip(frame), &al);
	addr_location__exit(&al);
	return sym ? sym->name : "";
}

/* Below the entry code of an interrupt or a fault lies the address that it stopped at. */
static bool is_kernel_entry(struct thread *thread, const struct unwind_frame *frame)
{
	const char *name = frame_name(thread, frame);

	return (strstarts(name, "asm_") && !strstarts(name, "asm_call_")) ||
	       (strstarts(name, "el1h_64_") && !strstr(name, "_handler"));
}

static bool is_root(const char *name)
{
	static const char * const roots[] = {
		"main", "_start", "_dl_start_user", "start_thread", "clone", "clone3",
		"__clone", "__clone3", "thread_start", "runtime.goexit", "runtime.goexit.abi0",
		"runtime.mstart.abi0", "libc_start_main_stage2", "__start_context", "__startcontext",
		"make_fcontext",
	};

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		if (!strcmp(name, roots[i]))
			return true;
	}
	return strstarts(name, "__libc_start_") || strstr(name, "erts_beamasm:normal_exit/");
}

bool unwind_stack__reaches_root(const struct unwind_stack *stack, struct thread *thread)
{
	for (unsigned int i = stack->nr; i-- > stack->user && stack->nr - i <= ROOT_SLACK + 1;) {
		if (is_root(frame_name(thread, &stack->frames[i])))
			return true;
	}
	return false;
}

bool callchain_cursor__reaches_root(const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *node = cursor->first;

	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		u64 from_root = callchain_param.order == ORDER_CALLEE ? cursor->nr - 1 - i : i;

		if (from_root <= ROOT_SLACK && node->ms.sym && is_root(node->ms.sym->name))
			return true;
	}
	return false;
}

/* An arm64 leaf may have its caller in the link register alone. */
static void push_leaf_caller(struct unwind_stack *stack, struct thread *thread,
			     struct perf_sample *sample, int context, u64 next)
{
	u64 call;

	if (thread__e_machine(thread, /*machine=*/NULL, /*e_flags=*/NULL) != EM_AARCH64)
		return;

	call = get_leaf_frame_caller_aarch64(sample, thread, context);
	if (call && call + 1 != next)
		unwind_stack__push(stack, call + 1, CALLCHAIN_ORIGIN_CFI, false);
}

static int context_cpumode(u64 context)
{
	switch (context) {
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
	case PERF_CONTEXT_USER_DEFERRED:
		return PERF_RECORD_MISC_USER;
	default:
		pr_debug("invalid callchain context: %" PRId64 "\n", (s64)context);
		return -1;
	}
}

void callchain__read(struct unwind_stack *stack, struct thread *thread,
		     struct perf_sample *sample, bool user, bool symbols)
{
	struct ip_callchain *chain = sample->callchain;
	int cpumode = PERF_RECORD_MISC_USER, skip;
	bool first = true;
	u64 end;

	if (!chain)
		return;

	end = user ? chain->nr : ip_callchain__user_start(chain);
	skip = arch_skip_callchain_idx(thread, chain);

	for (int i = 0; i < (int)end; i++) {
		struct unwind_frame *frame;
		u64 ip = chain->ips[i];

		if (ip >= PERF_CONTEXT_MAX) {
			cpumode = context_cpumode(ip);
			if (cpumode < 0) {
				stack->nr = 0;
				stack->user = 0;
				stack->stop = CALLCHAIN_STOP_BAD_FRAME;
				return;
			}
			first = true;
			continue;
		}
		if (i == skip)
			continue;
		if (i >= 2 && chain->ips[i - 2] == PERF_CONTEXT_USER)
			push_leaf_caller(stack, thread, sample, i - 2, ip);

		frame = unwind_stack__push(stack, ip,
					   first ? CALLCHAIN_ORIGIN_IP : CALLCHAIN_ORIGIN_FP,
					   first);
		if (!frame)
			return;

		frame->cpumode = cpumode;
		frame->as_recorded = true;
		if (cpumode != PERF_RECORD_MISC_USER)
			stack->user = stack->nr;

		if (!first && cpumode == PERF_RECORD_MISC_USER)
			frame->is_activation = !ip || thread__is_sigreturn(thread, ip);
		else if (!first && symbols)
			frame->is_activation = is_kernel_entry(thread, frame - 1);
		first = false;
	}

	if (!user || (symbols && unwind_stack__reaches_root(stack, thread)))
		return;
	if ((int)stack->nr >= (sample->evsel->core.attr.sample_max_stack ?: PERF_MAX_STACK_DEPTH))
		stack->stop = CALLCHAIN_STOP_MAX_STACK;
	else if (stack->nr > stack->user)
		stack->stop = CALLCHAIN_STOP_NO_UNWIND_INFO;
}
