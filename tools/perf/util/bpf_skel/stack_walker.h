/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* What stack_walker.bpf.c and util/walker/ share. See walker/walker.h for the whole. */
#ifndef __PERF_BPF_SKEL_STACK_WALKER_H
#define __PERF_BPF_SKEL_STACK_WALKER_H

/* In bytes: nothing is read that lies further above the sampled stack pointer. */
#define WALK_SPAN_MAX		(64 << 20)
/* The mappings of code that one walk remembers. */
#define WALK_MAPPINGS		8

/**
 * enum walk_action - What to do at a frame.
 * @WALK_UNKNOWN: There is no rule. Copy the stack from here on, and ask for one.
 * @WALK_BY_SP: Step to the caller. The CFA is the stack pointer plus a constant.
 * @WALK_BY_FP: Likewise, from the frame pointer.
 * @WALK_END: Nothing. User space will read no further.
 * @WALK_COPY: Copy the stack from here on: the step is one for user space.
 */
enum walk_action {
	WALK_UNKNOWN,
	WALK_BY_SP,
	WALK_BY_FP,
	WALK_END,
	WALK_COPY,
};

/* The most words of a frame that a rule can ask for. Compilers push up to seven. */
#define WALK_SAVED_MAX		8
#define WALK_CFA_WORDS_MAX	((1 << 21) - 1)

/**
 * union walk_rule - An entry of the table of rules. It is read and written in one piece.
 * @word: All of it; 0 if the entry is free.
 * @tag: The part of its address's hash that did not choose the bucket.
 * @action: An enum walk_action.
 * @nr_saved: So many words below the CFA hold the saved registers. The last is
 *	the return address.
 * @fp_slot: The caller's frame pointer is so many words below the CFA; 0 if it
 *	is still in its register.
 * @cfa_words: The constant that gives the CFA.
 */
union walk_rule {
	__u64 word;
	struct {
		__u32 tag;
		__u32 action:3, nr_saved:4, fp_slot:4, cfa_words:21;
	};
};

#define WALK_BUCKET_BITS	15
#define WALK_BUCKET_RULES	8

/* A cache line of the table. It fills from the front. */
struct walk_bucket {
	union walk_rule rules[WALK_BUCKET_RULES];
};

static inline __u64 walk__hash(__u64 key)
{
	key *= 0x61c8864680b583ebULL;
	return (key ^ key >> 32) * 0x61c8864680b583ebULL;
}

static inline __u32 walk__bucket_of(__u64 hash)
{
	return hash >> (64 - WALK_BUCKET_BITS);
}

static inline __u32 walk__tag_of(__u64 hash)
{
	return hash >> (32 - WALK_BUCKET_BITS);
}

/* In bytes: sampled addresses are many, so their rules also stand for aligned blocks of code. */
#define WALK_SMALL_BLOCK	16
#define WALK_LARGE_BLOCK	256

/**
 * struct walk_mapping - A mapping that a walk has passed through.
 * @start: Its first address.
 * @end: The address after its last.
 * @key: An address plus this names the code there: a version of a file and a place
 *	in it, or else a process and the address. Rules are filed under that name.
 */
struct walk_mapping {
	__u64 start, end, key;
};

/* What the rule is filed under for the block of @size bytes, which may be 1, that has @addr. */
static inline __u64 walk_mapping__hash(const struct walk_mapping *mapping, __u64 addr, __u64 size)
{
	return walk__hash(mapping->key + addr - addr % size + (size << 48));
}

/**
 * struct walk_piece - Some of the stack.
 * @offset: Where it is, from the sampled stack pointer. It may start below that.
 * @size: The length of @data, in bytes. It is a multiple of eight.
 * @data: The memory.
 *
 * For each sample, the ring of its CPU gets any number of records that are runs
 * of these, and then one that is a struct walk_end.
 */
struct walk_piece {
	__s32 offset;
	__u32 size;
	__u64 data[];
};

/* An address had no rule. */
#define WALK_MISSED		(1 << 0)
/* Pages were copied. */
#define WALK_COPIED		(1 << 1)
/* A limit was reached, so that the stack goes on past what was sent. */
#define WALK_TRUNCATED		(1 << 2)
/* The thread has begun a sleep that no signal can end. */
#define WALK_BLOCKED		(1 << 3)

/**
 * struct walk_end - Which sample a walk belongs to, and how it went.
 * @flags: WALK_MISSED and the like.
 * @zero: Where a piece has its size.
 * @tid: The sample's thread.
 * @nr_records: How many records of pieces came before this.
 * @time: The sample's time; before Linux 6.3, a moment earlier.
 * @ip: The IP among the sample's user registers.
 * @sp: Likewise.
 * @leaf: The IP that the walk started from. A precise sample's is an earlier one.
 * @run_delay: How long the thread has waited for CPUs, in all.
 * @nr_runs: How often it has got one; 0 if the kernel counts neither.
 * @mappings: Those in use have an end.
 */
struct walk_end {
	__u32 flags, zero;
	__u32 tid, nr_records;
	__u64 time, ip, sp, leaf;
	__u64 run_delay, nr_runs;
	struct walk_mapping mappings[WALK_MAPPINGS];
};

#endif /* __PERF_BPF_SKEL_STACK_WALKER_H */
