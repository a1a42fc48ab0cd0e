// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a run of samples of one thread: registers, stack dumps, kernel
 * chains and branch records. They go the whole way to the callchain cursor,
 * through the stepper, skid repair, the joiner and the branch merge.
 *
 * The thread is this process. Random words would end every stack at once, so
 * most stand for one of its return addresses, or for a place on the stack.
 */
#include "fuzz.h"

#include <link.h>
#include <internal/lib.h>

#include "branch.h"
#include "callchain.h"
#include "build-id.h"
#include "debug.h"
#include "env.h"
#include "event.h"
#include "evsel.h"
#include "machine.h"
#include "perf_regs.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"

#define STACK_TOP	0x7ffd00000800ULL
#define MAX_STACK	300
#define X86_CALL	0xe8
#define X86_CALL_LEN	5

static u64 return_addresses[4096];
static size_t nr_return_addresses;
static struct perf_env env;
static struct machine *machine;
static struct thread *process;

/* libc has the widest range of rules: signal frames, PLTs, code without frame pointers. */
static int collect_return_addresses(struct dl_phdr_info *info, size_t size __maybe_unused,
				    void *arg __maybe_unused)
{
	for (int i = 0; strstr(info->dlpi_name, "/libc.") && i < info->dlpi_phnum; i++) {
		const u8 *code = (const u8 *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);

		if (info->dlpi_phdr[i].p_type != PT_LOAD || !(info->dlpi_phdr[i].p_flags & PF_X))
			continue;
		for (size_t at = 0; at < info->dlpi_phdr[i].p_filesz; at++) {
			if (code[at] == X86_CALL && nr_return_addresses < ARRAY_SIZE(return_addresses))
				return_addresses[nr_return_addresses++] = (u64)&code[at + X86_CALL_LEN];
		}
	}
	return 0;
}

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	page_size = sysconf(_SC_PAGE_SIZE);
	perf_debug_setup();
	perf_quiet_option();
	set_buildid_dir("/nonexistent");
	symbol_conf.inline_name = false;
	symbol__init(NULL);
	callchain_param.stitch = true;
	callchain_param.order = ORDER_CALLEE;
	dwarf_callchain_users = true;

	perf_env__init(&env);
	machine = machine__new_live(&env, /*kernel_maps=*/false, getpid());
	process = machine__find_thread(machine, getpid(), getpid());
	dl_iterate_phdr(collect_return_addresses, NULL);
	return 0;
}

static u64 take_word(struct fuzz_input *input)
{
	u8 kind = fuzz_input__take(input, 1);

	switch (kind % 8) {
	case 0:
		return 0;
	case 1:
		return fuzz_input__take(input, 8);
	case 2:
		return -(u64)fuzz_input__take(input, 2);
	case 3:
		return kind & 8 ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
	case 4:
		return STACK_TOP - 8 * fuzz_input__take(input, 1);
	case 5:
		return return_addresses[fuzz_input__take(input, 2) % nr_return_addresses] - kind / 8;
	default:
		/* A few that come up often enough for samples to share frames. */
		return return_addresses[kind / 8 * 61 % nr_return_addresses];
	}
}

/* Of the exact size, so that ASan sees a read past it. */
static u64 *take_words(struct fuzz_input *input, size_t lead, size_t nr)
{
	u64 *words = calloc(lead + nr, sizeof(*words));

	for (size_t i = 0; i < nr; i++)
		words[lead + i] = take_word(input);
	return words;
}

static struct evsel *take_evsel(struct fuzz_input *input)
{
	u8 flags = fuzz_input__take(input, 1);
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CALLCHAIN,
		.precise_ip = flags & 3,
		.exclude_callchain_user = !!(flags & 4),
	};

	if (flags & 8) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = fuzz_input__take(input, 3);
	}
	if (flags & 16) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = fuzz_input__take(input, 3) | PERF_SAMPLE_BRANCH_HW_INDEX;
	}
	callchain_param.branch_callstack = (flags & 48) == 48;
	return evsel__new(&attr);
}

static struct branch_stack *take_branches(struct fuzz_input *input)
{
	u64 nr = fuzz_input__take(input, 1) % 40;
	struct branch_stack *branches = calloc(1, sizeof(*branches) + nr * sizeof(*branches->entries));

	branches->nr = nr;
	branches->hw_idx = (s8)fuzz_input__take(input, 1);
	for (u64 i = 0; i < nr; i++) {
		branches->entries[i].from = take_word(input);
		branches->entries[i].to = take_word(input);
		branches->entries[i].flags.value = fuzz_input__take(input, 3);
	}
	return branches;
}

static void resolve_sample(struct fuzz_input *input, struct thread *thread, struct evsel *evsel)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	u8 flags = fuzz_input__take(input, 1);
	u64 chain_nr = fuzz_input__take(input, 1) % 32;
	struct perf_sample sample;
	struct regs_dump *regs;

	perf_sample__init(&sample, /*all=*/true);
	sample.evsel = evsel__get(evsel);
	sample.pid = thread__pid(thread);
	sample.tid = thread__tid(thread);
	sample.time = fuzz_input__take(input, 1) << 20;
	sample.cpumode = flags & 1 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	sample.misc = sample.cpumode | (flags & 2 ? PERF_RECORD_MISC_EXACT_IP : 0);
	sample.ip = take_word(input);
	sample.callchain = (struct ip_callchain *)take_words(input, 1, chain_nr);
	sample.callchain->nr = chain_nr;
	if (evsel__has_br_stack(evsel))
		sample.branch_stack = take_branches(input);

	regs = perf_sample__user_regs(&sample);
	if (evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER) {
		regs->abi = flags & 4 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
		regs->mask = evsel->core.attr.sample_regs_user;
		regs->regs = take_words(input, 0, hweight64(regs->mask));
		sample.user_stack.size = fuzz_input__take(input, 2) % 1024;
		sample.user_stack.data =
			(char *)take_words(input, 0, DIV_ROUND_UP(sample.user_stack.size, 8));
	}

	thread__resolve_callchain(thread, cursor, &sample, NULL, NULL, MAX_STACK);
	callchain_cursor_reset(cursor);

	free(sample.user_stack.data);
	free(regs->regs);
	free(sample.branch_stack);
	free(sample.callchain);
	perf_sample__exit(&sample);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct fuzz_input input = { data, size };
	struct evsel *evsel = take_evsel(&input);
	/* A thread of its own, so that an input does not depend on earlier ones. */
	struct thread *thread = machine__findnew_thread(machine, getpid(), getpid() + 1);

	thread__set_lbr_stitch_enable(thread, true);
	while (input.size)
		resolve_sample(&input, thread, evsel);

	machine__remove_thread(machine, thread);
	thread__put(thread);
	evsel__put(evsel);
	return 0;
}
