// SPDX-License-Identifier: GPL-2.0
/* The session's side: starting scouts, taking their stacks, and ending them. */
#include "scout/scouts.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "data.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "sample.h"
#include "scout/scout.h"
#include "session.h"
#include "symbol_conf.h"
#include "u64-map.h"
#include "unwind.h"
#include "unwind-cfi/stepper.h"

/* Unwinding is at most half of what a session does, so more would only wait for it. */
#define JOBS_DEFAULT_MAX	4

/* In bytes: a smaller file has been read by the time that a scout would be of use. */
#define INPUT_MIN		SZ_4M

int unwind_jobs;

static unsigned int nr_jobs(struct perf_session *session)
{
	cpu_set_t cpus;

	if (unwind_jobs > 0)
		return unwind_jobs;

	/* -v shows what unwinding meets, and a scout would keep that to itself. */
	if (verbose > 0 || perf_data__size(session->data) < INPUT_MIN)
		return 1;

	/* It fails if there are more CPUs than the set holds. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return JOBS_DEFAULT_MAX;
	return min(CPU_COUNT(&cpus), JOBS_DEFAULT_MAX);
}

void perf_session__allow_scouts(struct perf_session *session, bool data_maps)
{
	unsigned int jobs;

	/* The samples that come of an AUX trace are made by the session's own decoder. */
	if (!session->data || !perf_data__is_read(session->data) ||
	    perf_data__is_pipe(session->data) ||
	    perf_header__has_feat(&session->header, HEADER_AUXTRACE))
		return;

	jobs = nr_jobs(session);
	if (jobs < 2)
		return;

	session->scouts = zalloc(sizeof(*session->scouts));
	if (session->scouts) {
		session->scouts->nr = min_t(unsigned int, jobs - 1, SCOUTS_MAX);
		session->scouts->data_maps = data_maps;
	}
}

static size_t scouts__board_size(const struct scouts *scouts)
{
	return sizeof(*scouts->board) + scouts->nr * sizeof(*scouts->board->rings);
}

void perf_session__end_scouts(struct perf_session *session)
{
	struct scouts *scouts = session->scouts;

	if (scouts && scouts->board) {
		scouts->board->is_over = true;
		for (unsigned int i = 0; i < scouts->nr; i++) {
			if (scouts->pids[i] > 0)
				TEMP_FAILURE_RETRY(waitpid(scouts->pids[i], NULL, 0));
		}
		munmap(scouts->board, scouts__board_size(scouts));
		pr_debug("Scouts: %" PRIu64 " of %" PRIu64 " stacks\n", scouts->nr_given,
			 scouts->nr_asked);
	}
	zfree(&session->scouts);
}

void perf_session__advance_scouts(struct perf_session *session)
{
	struct scouts *scouts = session ? session->scouts : NULL;

	if (!scouts)
		return;

	scouts->number++;
	if (scouts->board && !scouts->self) {
		atomic_store_explicit(&scouts->board->position, scouts->number,
				      memory_order_relaxed);
		stack_ring__drop_before(scouts__ring(scouts), scouts->number);
	}
}

static struct perf_session *perf_sample__session(const struct perf_sample *sample)
{
	struct evlist *evlist = sample->evsel ? sample->evsel->evlist : NULL;

	return evlist ? evlist__session(evlist) : NULL;
}

void scouts__start(struct perf_sample *sample, unsigned int max)
{
	struct perf_session *session = perf_sample__session(sample);
	struct scouts *scouts = session ? session->scouts : NULL;
	struct scout_board *board = MAP_FAILED;
	pid_t parent;

	if (!scouts || scouts->board)
		return;

	/* The other unwinders need all symbols, which a scout would have to load again. */
	unwind__default_styles();
	if (symbol_conf.unwind_style[0] == UNWIND_STYLE_CFI)
		board = mmap(NULL, scouts__board_size(scouts), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (board == MAP_FAILED) {
		perf_session__end_scouts(session);
		return;
	}

	board->position = scouts->number;
	scouts->board = board;
	scouts->max_stack = max;
	parent = getpid();
	for (unsigned int i = 0; i < scouts->nr; i++) {
		scouts->pids[i] = fork();
		if (scouts->pids[i] == 0)
			scout__run(session, &board->rings[i], parent);
	}
}

/* Skid repair unwinds from registers of its own choice, in which a scout's may differ. */
static u64 unwinding_key(const struct unwind_stack *stack, const struct perf_sample *sample)
{
	const struct regs_dump *regs = sample->user_regs;
	u64 key = u64_map__key(sample->time, sample->tid), sum = regs->mask;

	for (int i = hweight64(regs->mask) - 1; i >= 0; i--)
		sum = (sum ^ sum >> 29) * GOLDEN_RATIO_64 + regs->regs[i];

	key = u64_map__key(u64_map__key(key, sum), sample->user_stack.size);
	return u64_map__key(key, stack->max - stack->nr);
}

int scouts__get_stack(struct unwind_stack *stack, struct thread *thread,
		      struct perf_sample *sample)
{
	struct perf_session *session = perf_sample__session(sample);
	struct scouts *scouts = session ? session->scouts : NULL;
	u64 key;

	if (!scouts || !scouts->board)
		return cfi__get_stack(stack, thread, sample);

	key = unwinding_key(stack, sample);
	if (scouts->self)
		return scout__get_stack(scouts->self, key, stack, thread, sample);

	scouts->nr_asked++;
	if (!stack_ring__get(scouts__ring(scouts), scouts->number, key, stack))
		return cfi__get_stack(stack, thread, sample);

	scouts->nr_given++;
	return 1;
}
