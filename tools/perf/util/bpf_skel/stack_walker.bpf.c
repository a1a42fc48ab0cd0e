// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/*
 * Runs before each sample is written, on x86-64. It follows the user stack by the
 * rules that perf has taught it, and sends the few words of each frame that
 * unwinding reads. Where it has no rule, it sends the rest of the stack's pages.
 */
#include "stack_walker_task.h"

/* What a stitched stack holds, and the frames that skid repair may take off. */
#define FRAMES_MAX		(4096 + 32)

/* So many frames are stepped without a call, as a return can cost more than a step. */
#define RUN_FRAMES		16
/* In bytes: in a frame smaller than this, the rest of the page is read too, for the next ones. */
#define SMALL_FRAME_SIZE	1536
#define SAVED_SIZE_MAX		(WALK_SAVED_MAX * sizeof(u64))
#define PIECE_SIZE_MAX		(sizeof(struct walk_piece) + SAVED_SIZE_MAX)

/* In bytes: pieces are gathered into records of about this size. */
#define BATCH_SIZE		(16 << 10)
/* In bytes: pieces leave this much of a ring free, for the ends of walks. */
#define RING_RESERVE		(256 << 10)

/* In bytes: so much may always be copied. It is what a dump can hold. */
#define COPY_MIN		(64 << 10)
/* Likewise: more is copied, up to this, while the CPU has credit. */
#define COPY_MAX		(2 << 20)
/* Credit grows by a byte in so many nanoseconds, which keeps copying to some 5% of a CPU. */
#define CREDIT_NS		2
#define CREDIT_MAX		(64 << 20)

/* A step costs as much as copying this many bytes, so smaller frames are not worth one. */
#define DENSE_FRAME_SIZE	64
/* Likewise: they are stepped through all the same while more than this is left. */
#define DENSE_COPY_MAX		(256 << 10)

/* In bytes: a precise sample's own dump spans this much, with room to spare. */
#define SKID_MAX		1024

#define USER_CS			0x33
/* What AX holds during a system call. */
#define NO_RESULT_YET		(-38)

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs___walker {
	unsigned long ax, bp, sp, ip, cs;
};

struct pid_namespace___walker {
	unsigned int level;
};

struct perf_event___walker {
	struct pid_namespace___walker *ns;
};

struct perf_sample_data___walker {
	u64 time;
};

struct bpf_perf_event_data_kern___walker {
	struct pt_regs___walker *regs;
	struct perf_sample_data___walker *data;
	struct perf_event___walker *event;
};

#pragma clang attribute pop

/**
 * struct walk - The state of a CPU. The kernel runs one such program on it at a time.
 * @end: What is sent last.
 * @addr: The lookup address of the current frame.
 * @sp: Its stack pointer.
 * @fp: Its frame pointer.
 * @callee_sp: The stack pointer of the frame before.
 * @next_page: While copying, the page whose turn it is.
 * @credit: How many bytes may be copied beyond COPY_MIN.
 * @credit_time: When that was worked out.
 * @rule: The current frame's rule.
 * @mapping: Its mapping.
 * @nr_mappings: How many have been looked up.
 * @used: The length of what is in @batch.
 * @batch: Pieces that have yet to be sent.
 * @window_start: The address of what is in @window.
 * @window_end: Its end.
 * @window: The stack memory that was read last.
 */
struct walk {
	struct walk_end end;
	u64 addr, sp, fp, callee_sp, next_page;
	u64 credit, credit_time;
	union walk_rule rule;
	struct walk_mapping mapping;
	u32 nr_mappings, used;
	u64 batch[(BATCH_SIZE + PIECE_SIZE_MAX) / sizeof(u64)];
	u64 window_start, window_end;
	u64 window[(PAGE_SIZE + SAVED_SIZE_MAX) / sizeof(u64)];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct walk);
} walks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1 << WALK_BUCKET_BITS);
	__type(key, u32);
	__type(value, struct walk_bucket);
} rules SEC(".maps");

/* One for each CPU: in an NMI, a ring that another CPU has locked is as good as full. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, u32);
	__array(values, struct {
		__uint(type, BPF_MAP_TYPE_RINGBUF);
		__uint(max_entries, PAGE_SIZE);
	});
} rings SEC(".maps");

const volatile u64 ring_size;
/* The kernel has given the sample its time before it runs this. */
const volatile bool has_sample_time;

/* Set by perf while it is too far behind to take pages. */
bool congested;
/* The samples that were dropped, because not even the end of their walk could be sent. */
u64 nr_dropped;

static struct walk *this_walk(void)
{
	u32 zero = 0;

	return bpf_map_lookup_elem(&walks, &zero);
}

static void *this_ring(void)
{
	u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&rings, &cpu);
}

static void *ring_with_room(void)
{
	void *ring = this_ring();

	if (ring && bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) + RING_RESERVE < ring_size)
		return ring;
	return NULL;
}

static void walk__flush(struct walk *walk)
{
	u64 used = walk->used;
	void *ring;

	if (!used || used > sizeof(walk->batch))
		return;

	ring = ring_with_room();
	if (ring && !bpf_ringbuf_output(ring, walk->batch, used, BPF_RB_NO_WAKEUP))
		walk->end.nr_records++;
	else
		walk->end.flags |= WALK_TRUNCATED;
	walk->used = 0;
}

/* The rule that is filed under @hash, as a word; 0 if there is none. */
static __always_inline u64 rules__find(u64 hash)
{
	u32 index = walk__bucket_of(hash), tag = walk__tag_of(hash);
	struct walk_bucket *bucket = bpf_map_lookup_elem(&rules, &index);

	for (int i = 0; bucket && i < WALK_BUCKET_RULES; i++) {
		union walk_rule rule = { .word = *(volatile u64 *)&bucket->rules[i].word };

		if (!rule.word || rule.tag == tag)
			return rule.word;
	}
	return 0;
}

static bool walk_mapping__holds(const struct walk_mapping *mapping, u64 addr)
{
	return addr >= mapping->start && addr < mapping->end;
}

/* Make the mapping of @addr the current one. Returns 0 if there is none. */
__noinline int enter_mapping(u64 addr)
{
	struct walk *walk = this_walk();

	if (!walk)
		return 0;

	for (int i = 0; i < WALK_MAPPINGS; i++) {
		if (walk_mapping__holds(&walk->end.mappings[i], addr)) {
			walk->mapping = walk->end.mappings[i];
			return 1;
		}
	}
	if (!task__find_mapping(addr, &walk->mapping))
		return 0;

	walk->end.mappings[walk->nr_mappings++ % WALK_MAPPINGS] = walk->mapping;
	return 1;
}

static __always_inline u64 walk__find_rule(const struct walk *walk, u64 block_size)
{
	return rules__find(walk_mapping__hash(&walk->mapping, walk->addr, block_size));
}

static __always_inline void walk__move_to(struct walk *walk, u64 addr)
{
	walk->addr = addr;
	if (walk_mapping__holds(&walk->mapping, addr) || enter_mapping(addr))
		walk->rule.word = walk__find_rule(walk, 1);
	else
		walk->rule.word = 0;
}

/* Have the window hold the addresses from @start to @end. Returns false if they are absent. */
static __always_inline bool walk__look_at(struct walk *walk, u64 start, u64 end)
{
	u64 size = end - start;

	if (start >= walk->window_start && end <= walk->window_end)
		return true;

	if (end - walk->sp < SMALL_FRAME_SIZE && PAGE_SIZE - start % PAGE_SIZE > size)
		size = PAGE_SIZE - start % PAGE_SIZE;

	/* The verifier must see the bound on the very register that is used. */
	barrier_var(size);
	if (size > PAGE_SIZE || bpf_probe_read_user(walk->window, size, (void *)start))
		return false;

	walk->window_start = start;
	walk->window_end = start + size;
	return true;
}

/* Add the current frame's saved registers to the batch, and move on to its caller. */
static __always_inline bool walk__step(struct walk *walk, union walk_rule rule)
{
	u64 cfa = (rule.action == WALK_BY_SP ? walk->sp : walk->fp) + rule.cfa_words * sizeof(u64);
	u64 size = rule.nr_saved * sizeof(u64), used = walk->used, offset, ra;
	struct walk_piece *piece;
	const u64 *saved;

	if (cfa <= walk->sp || cfa - walk->end.sp > WALK_SPAN_MAX || cfa % sizeof(u64) ||
	    !walk__look_at(walk, cfa - size, cfa))
		return false;

	barrier_var(used);
	if (used > BATCH_SIZE)
		return false;

	offset = (cfa - size - walk->window_start) % PAGE_SIZE;
	saved = (void *)walk->window + offset;
	piece = (void *)walk->batch + used;
	piece->offset = cfa - size - walk->end.sp;
	piece->size = size;
	/* What is too much lies where the next piece goes. */
	__builtin_memcpy(piece->data, saved, SAVED_SIZE_MAX);
	walk->used += sizeof(*piece) + size;

	ra = saved[(rule.nr_saved - 1U) % WALK_SAVED_MAX];
	if (rule.fp_slot)
		walk->fp = saved[(rule.nr_saved - (u32)rule.fp_slot) % WALK_SAVED_MAX];
	walk->callee_sp = walk->sp;
	walk->sp = cfa;
	if (ra - 1 != walk->addr)
		walk__move_to(walk, ra - 1);
	return true;
}

/* Step through up to RUN_FRAMES frames. Returns 1 once the rule says what else to do. */
__noinline int step_run(void)
{
	struct walk *walk = this_walk();

	if (!walk)
		return 1;

#pragma nounroll
	for (int i = 0; i < RUN_FRAMES; i++) {
		if (walk->rule.action != WALK_BY_SP && walk->rule.action != WALK_BY_FP)
			return 1;
		if (!walk__step(walk, walk->rule)) {
			walk->rule.action = WALK_COPY;
			return 1;
		}
	}
	return 0;
}

/* Would it be quicker to copy the rest than to go on, after @nr frames? */
static bool walk__is_dense(const struct walk *walk, u64 nr)
{
	u64 size = walk->sp - walk->end.sp;

	/* Few stacks go much further than these first frames, and a copy is of whole pages. */
	return nr >= 4 * RUN_FRAMES && size < nr * DENSE_FRAME_SIZE &&
	       task__stack_end(walk->sp) - walk->sp <= DENSE_COPY_MAX;
}

static long run(u64 nr, void *unused)
{
	struct walk *walk = this_walk();

	if (!walk || step_run())
		return 1;

	if (walk->used > BATCH_SIZE - RUN_FRAMES * PIECE_SIZE_MAX)
		walk__flush(walk);
	if (walk->rule.action == WALK_UNKNOWN || walk->rule.action == WALK_END ||
	    !walk__is_dense(walk, (nr + 1) * RUN_FRAMES))
		return 0;

	walk->rule.action = WALK_COPY;
	return 1;
}

static long copy_page(u64 nr, void *unused)
{
	struct walk *walk = this_walk();
	void *ring = ring_with_room();
	struct walk_piece *piece;

	if (!walk)
		return 1;

	piece = ring ? bpf_ringbuf_reserve(ring, sizeof(*piece) + PAGE_SIZE, 0) : NULL;
	if (!piece) {
		walk->end.flags |= WALK_TRUNCATED;
		return 1;
	}

	/* A page that was never touched holds no return address, so the stack goes on past it. */
	if (bpf_probe_read_user(piece->data, PAGE_SIZE, (void *)walk->next_page)) {
		bpf_ringbuf_discard(piece, BPF_RB_NO_WAKEUP);
	} else {
		piece->offset = walk->next_page - walk->end.sp;
		piece->size = PAGE_SIZE;
		bpf_ringbuf_submit(piece, BPF_RB_NO_WAKEUP);
		walk->end.nr_records++;
	}
	walk->next_page += PAGE_SIZE;
	return 0;
}

/* How many of @wanted bytes may be copied now. */
static u64 walk__afford(struct walk *walk, u64 wanted)
{
	u64 now, credit;

	if (wanted <= COPY_MIN)
		return wanted;

	now = bpf_ktime_get_ns();
	credit = walk->credit + (now - walk->credit_time) / CREDIT_NS;
	credit = credit < CREDIT_MAX ? credit : CREDIT_MAX;
	wanted = wanted < COPY_MAX ? wanted : COPY_MAX;
	wanted = wanted - COPY_MIN <= credit ? wanted : COPY_MIN;

	walk->credit = credit - (wanted - COPY_MIN);
	walk->credit_time = now;
	return wanted;
}

/* Send the pages from the last frame but one on: it may be that one's rule that was wrong. */
__noinline int copy_rest(void)
{
	struct walk *walk = this_walk();
	struct walk_mapping stack = {};
	u64 start, end, size;

	if (!walk)
		return 0;

	if (congested) {
		walk->end.flags |= WALK_COPIED | WALK_TRUNCATED;
		return 0;
	}

	start = walk->callee_sp;
	end = task__stack_end(start);
	if (end) {
		size = walk__afford(walk, end - start);
	} else {
		/* A runtime's stack may lie anywhere in a large mapping. */
		end = task__find_mapping(start, &stack) ? stack.end : ~0ULL;
		size = end - start < COPY_MIN ? end - start : COPY_MIN;
	}

	walk->end.flags |= start + size < end ? WALK_COPIED | WALK_TRUNCATED : WALK_COPIED;
	walk->next_page = start - start % PAGE_SIZE;
	bpf_loop((start % PAGE_SIZE + size + PAGE_SIZE - 1) / PAGE_SIZE, copy_page, NULL, 0);
	return 0;
}

/* In execve(), the registers may be the old program's and the memory the new one's. */
static bool may_have_lost_stack(const struct pt_regs___walker *user)
{
	u64 word;

	return (s32)user->ax == NO_RESULT_YET &&
	       bpf_probe_read_user(&word, sizeof(word), (void *)user->sp);
}

static void walk__run(struct walk *walk, const struct pt_regs___walker *user)
{
	walk->sp = user->sp;
	walk->fp = user->bp;
	walk->callee_sp = walk->end.sp;
	walk->rule = (union walk_rule){ .action = WALK_COPY };

	/* Between a precise event and its interrupt, frames may go that only a copy shows. */
	if ((__u16)user->cs == USER_CS && walk->end.sp % sizeof(u64) == 0 &&
	    (s64)(user->sp - walk->end.sp) <= SKID_MAX) {
		walk__move_to(walk, user->ip);
		if (!walk->rule.word && walk->mapping.end)
			walk->rule.word = walk__find_rule(walk, WALK_LARGE_BLOCK) ?:
					  walk__find_rule(walk, WALK_SMALL_BLOCK);
		bpf_loop(FRAMES_MAX / RUN_FRAMES, run, NULL, 0);
		walk__flush(walk);
	}

	if (walk->rule.action == WALK_UNKNOWN)
		walk->end.flags |= WALK_MISSED;
	if (walk->rule.action == WALK_UNKNOWN || walk->rule.action == WALK_COPY)
		copy_rest();
}

/* Returns 1 to have the sample written. */
SEC("perf_event")
int walk_stack(void *ctx)
{
	struct bpf_perf_event_data_kern___walker *sample = ctx;
	struct task_struct *task = bpf_get_current_task_btf();
	/* These are the interrupt's, and so match the stack, also where the sample's are PEBS's. */
	struct pt_regs___walker *user = (void *)bpf_task_pt_regs(task);
	struct pt_regs___walker *regs = BPF_CORE_READ(sample, regs);
	struct perf_sample_data___walker *data = BPF_CORE_READ(sample, data);
	struct perf_event___walker *event = BPF_CORE_READ(sample, event);
	struct pid_namespace___walker *ns = KERNEL_READ(event, ns);
	struct walk *walk = this_walk();
	void *ring = this_ring();
	u64 wakeup;

	if (!walk || !ring || !task->mm)
		return 1;

	walk->end = (struct walk_end){
		.tid = task__tid(KERNEL_READ(ns, level)),
		.time = has_sample_time ? KERNEL_READ(data, time) : bpf_ktime_get_ns(),
		.ip = user->ip,
		.sp = user->sp,
		.leaf = user->ip,
	};
	if (KERNEL_READ(regs, cs) & 3) {
		walk->end.ip = KERNEL_READ(regs, ip);
		walk->end.sp = KERNEL_READ(regs, sp);
	}
	task__note_scheduling(&walk->end);
	walk->mapping.end = 0;
	walk->window_end = 0;
	walk->nr_mappings = 0;

	if (!may_have_lost_stack(user))
		walk__run(walk, user);

	/* perf fetches a walk when it comes to the sample, unless the ring cannot wait. */
	wakeup = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > ring_size / 4 ? BPF_RB_FORCE_WAKEUP :
									      BPF_RB_NO_WAKEUP;
	if (!bpf_ringbuf_output(ring, &walk->end, sizeof(walk->end), wakeup))
		return 1;

	/* Without its own walk, the sample could be taken for that of an earlier one. */
	__sync_fetch_and_add(&nr_dropped, 1);
	return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
