/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* What stack_walker.bpf.c has to know of the sampled task: its mappings, its stack, its state. */
#ifndef __PERF_BPF_SKEL_STACK_WALKER_TASK_H
#define __PERF_BPF_SKEL_STACK_WALKER_TASK_H

#include "vmlinux.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "stack_walker.h"

#define PAGE_SIZE	4096UL

/* The suffix keeps these apart from a generated vmlinux.h's. libbpf finds the offsets. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct timespec64___walker {
	long tv_nsec;
	s64 tv_sec;
};

struct super_block___walker {
	u32 s_dev;
};

struct inode___walker {
	struct super_block___walker *i_sb;
	unsigned long i_ino;
	u32 i_generation;
	/* The time of the last change: up to Linux 6.5, up to 6.10, and since. */
	struct timespec64___walker i_ctime, __i_ctime;
	s64 i_ctime_sec;
	u32 i_ctime_nsec;
};

struct file___walker {
	struct inode___walker *f_inode;
};

struct vm_area_struct___walker {
	unsigned long vm_start, vm_end, vm_pgoff;
	struct mm_struct___walker *vm_mm;
	struct file___walker *vm_file;
};

struct maple_range_64___walker {
	void *slot[16];
};

struct maple_arange_64___walker {
	void *slot[10];
};

struct maple_tree___walker {
	void *ma_root;
};

struct mm_struct___walker {
	struct maple_tree___walker mm_mt;
	unsigned long start_stack;
	struct {
		/* No other address space has had it, or will. */
		u64 ctx_id;
	} context;
};

struct upid___walker {
	int nr;
};

struct pid___walker {
	unsigned int level;
	struct upid___walker numbers[];
};

struct thread_struct___walker {
	unsigned long fsbase;
};

struct sched_info___walker {
	unsigned long pcount;
	unsigned long long run_delay;
};

struct task_struct___walker {
	unsigned int __state;
	struct sched_info___walker sched_info;
	struct mm_struct___walker *mm;
	struct pid___walker *thread_pid;
	struct thread_struct___walker thread;
};

#pragma clang attribute pop

/* The kernel has bpf_rdonly_cast(), as it does since Linux 6.2. */
const volatile bool has_cast;

/* BPF_CORE_READ(), where possible as a plain load: a call to a helper takes up to 100 ns. */
#define KERNEL_READ(ptr, field)								\
	(has_cast ? bpf_core_cast(ptr, typeof(*(ptr)))->field : BPF_CORE_READ(ptr, field))

/* A pointer to a node of a maple tree has a mark and the node's type in its low byte. */
#define MAPLE_NODE_MASK		0xffUL
#define MAPLE_TYPE(entry)	((entry) >> 3 & 0xf)
#define MAPLE_LEAF_64		1
#define MAPLE_ARANGE_64		3
/* Enough for millions of mappings. */
#define MAPLE_HEIGHT_MAX	8
/* A node has its parent, its pivots and its slots. */
#define MAPLE_NODE_WORDS	32

/* The slot for @addr in the node @entry. It is global so that it is verified only once. */
__noinline u64 maple_node__descend(u64 entry, u64 addr)
{
	u64 node[MAPLE_NODE_WORDS], pivot, slot;

	/* In both kinds of node, the slots come right after the pivots. */
	if (MAPLE_TYPE(entry) == MAPLE_ARANGE_64)
		slot = bpf_core_field_offset(struct maple_arange_64___walker, slot) / sizeof(u64);
	else
		slot = bpf_core_field_offset(struct maple_range_64___walker, slot) / sizeof(u64);
	bpf_probe_read_kernel(node, sizeof(node), (void *)(entry & ~MAPLE_NODE_MASK));

	/* A pivot is the last address of its slot. That of the last slot in use may be left 0. */
	for (pivot = 1; pivot < slot && node[pivot] && node[pivot] < addr; pivot++)
		;
	return node[(slot + pivot - 1) % MAPLE_NODE_WORDS];
}

/*
 * bpf_find_vma() works once in an interrupt, costs another interrupt to unlock, and
 * fails while any thread maps something. So search without a lock, and check the find.
 */
static __always_inline struct vm_area_struct___walker *
mm__find_vma(struct mm_struct___walker *mm, u64 addr, struct walk_mapping *range)
{
	u64 entry = (u64)BPF_CORE_READ(mm, mm_mt.ma_root);
	struct vm_area_struct___walker *vma;

	for (int i = 0; i < MAPLE_HEIGHT_MAX && entry; i++) {
		bool is_leaf = MAPLE_TYPE(entry) == MAPLE_LEAF_64;

		entry = maple_node__descend(entry, addr);
		if (is_leaf)
			break;
	}

	vma = (void *)entry;
	if (!vma || (u64)KERNEL_READ(vma, vm_mm) != (u64)mm)
		return NULL;

	range->start = KERNEL_READ(vma, vm_start);
	range->end = KERNEL_READ(vma, vm_end);
	return addr >= range->start && addr < range->end ? vma : NULL;
}

/* A file that is written to gets another. */
static __always_inline u64 inode__key(struct inode___walker *inode)
{
	struct super_block___walker *sb = KERNEL_READ(inode, i_sb);
	u64 key, sec, nsec;

	if (bpf_core_field_exists(inode->i_ctime_sec)) {
		sec = KERNEL_READ(inode, i_ctime_sec);
		/* The top bit only says that somebody has asked for the time. */
		nsec = KERNEL_READ(inode, i_ctime_nsec) & ~(1U << 31);
	} else if (bpf_core_field_exists(inode->__i_ctime)) {
		sec = KERNEL_READ(inode, __i_ctime.tv_sec);
		nsec = KERNEL_READ(inode, __i_ctime.tv_nsec);
	} else {
		sec = KERNEL_READ(inode, i_ctime.tv_sec);
		nsec = KERNEL_READ(inode, i_ctime.tv_nsec);
	}

	key = walk__hash(KERNEL_READ(sb, s_dev)) + KERNEL_READ(inode, i_ino);
	key = walk__hash(key) + KERNEL_READ(inode, i_generation);
	return walk__hash(walk__hash(key) + (sec << 32 | nsec));
}

/* Describe what the current task has at @addr, at this very moment. Returns 0 if nothing. */
__noinline int task__find_mapping(u64 addr, struct walk_mapping *mapping)
{
	struct task_struct___walker *task = (void *)bpf_get_current_task_btf();
	struct mm_struct___walker *mm = task->mm;
	struct vm_area_struct___walker *vma;
	struct file___walker *file;

	if (!mapping)
		return 0;

	vma = mm__find_vma(mm, addr, mapping);
	if (!vma) {
		mapping->end = 0;
		return 0;
	}

	file = KERNEL_READ(vma, vm_file);
	if (file)
		mapping->key = inode__key(KERNEL_READ(file, f_inode)) +
			       KERNEL_READ(vma, vm_pgoff) * PAGE_SIZE - mapping->start;
	else
		mapping->key = walk__hash(mm->context.ctx_id);
	return 1;
}

/* Where the current task's stack that holds @sp ends; 0 for one that a runtime has made. */
static u64 task__stack_end(u64 sp)
{
	struct task_struct___walker *task = (void *)bpf_get_current_task_btf();
	u64 first = task->mm->start_stack, tcb = task->thread.fsbase, self;
	struct walk_mapping stack = {};

	if (first - sp <= WALK_SPAN_MAX)
		return first;

	/* C libraries put a thread's control block, which points to itself, atop its stack. */
	if (tcb - sp <= WALK_SPAN_MAX && !bpf_probe_read_user(&self, sizeof(self), (void *)tcb) &&
	    self == tcb && task__find_mapping(sp, &stack) && tcb < stack.end)
		return tcb;
	return 0;
}

#define TASK_UNINTERRUPTIBLE	0x002
/* With that: an idle wait, which ps(1) does not show as "D". */
#define TASK_NOLOAD		0x400

/* Note what the scheduler knows of the current thread, for the accounting of waits. */
static void task__note_scheduling(struct walk_end *end)
{
	struct task_struct___walker *task = (void *)bpf_get_current_task_btf();

	if ((task->__state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE)
		end->flags |= WALK_BLOCKED;
	if (bpf_core_field_exists(task->sched_info.run_delay)) {
		end->run_delay = task->sched_info.run_delay;
		end->nr_runs = task->sched_info.pcount;
	}
}

/* The current thread's ID in the PID namespace that is @level deep. */
static u32 task__tid(u32 level)
{
	struct task_struct___walker *task = (void *)bpf_get_current_task_btf();
	struct pid___walker *pid = BPF_CORE_READ(task, thread_pid);
	u64 nr = (u64)&pid->numbers[0].nr + level * bpf_core_type_size(struct upid___walker);
	u32 tid;

	bpf_probe_read_kernel(&tid, sizeof(tid), (void *)nr);
	return tid;
}

#endif /* __PERF_BPF_SKEL_STACK_WALKER_TASK_H */
