// SPDX-License-Identifier: GPL-2.0
/* The kernel's records are written again without a time, as synthesized ones are. */
#include "data-rewrite/preamble.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "data-rewrite/writer.h"
#include "event.h"
#include "evsel.h"
#include "machine.h"
#include "sample.h"
#include "thread.h"
#include "u64-map.h"

/* Processes that have ended are looked for once there may be this many, or half of all. */
#define SWEEP_MIN_PROCESSES	256
/* The ID under which the kernel's mappings come. */
#define KERNEL_PID		((u32)-1)

/**
 * struct kept_record - A record, without the ID fields at its end.
 * @node: In a list, oldest first.
 * @start: The addresses that it describes.
 * @end: 0 if it describes none.
 * @header: The record, which goes on from here.
 */
struct kept_record {
	struct list_head node;
	u64 start, end;
	struct perf_event_header header;
};

struct process {
	struct list_head records;
	bool is_alive;
};

/**
 * struct preamble - What has been seen.
 * @setup: perf's own records.
 * @processes: From a process ID to its struct process.
 * @sweep_at: The number of those at which the dead are dropped.
 */
struct preamble {
	struct list_head setup;
	struct u64_map processes;
	u32 sweep_at;
};

/* Keep the first @size bytes of @header's record. */
static struct kept_record *records__add(struct list_head *records,
					const struct perf_event_header *header, size_t size)
{
	struct kept_record *record = zalloc(sizeof(*record) + size);

	if (!record)
		return NULL;

	memcpy((char *)record + offsetof(struct kept_record, header), header, size);
	record->header.size = size;
	list_add_tail(&record->node, records);
	return record;
}

static void records__drop_within(struct list_head *records, u64 start, u64 end)
{
	struct kept_record *record, *next;

	list_for_each_entry_safe(record, next, records, node) {
		if (record->start >= start && record->end <= end) {
			list_del(&record->node);
			free(record);
		}
	}
}

static void records__drop_all(struct list_head *records)
{
	records__drop_within(records, 0, UINT64_MAX);
}

static void process__delete(struct process *process)
{
	records__drop_all(&process->records);
	free(process);
}

struct preamble *preamble__new(void)
{
	struct preamble *preamble = zalloc(sizeof(*preamble));

	if (preamble)
		INIT_LIST_HEAD(&preamble->setup);
	return preamble;
}

void preamble__delete(struct preamble *preamble)
{
	struct u64_map_slot *slot;

	if (!preamble)
		return;

	u64_map__for_each(&preamble->processes, slot)
		process__delete(slot->value);
	u64_map__exit(&preamble->processes);
	records__drop_all(&preamble->setup);
	free(preamble);
}

static struct process *preamble__findnew(struct preamble *preamble, u32 pid)
{
	struct process *process = u64_map__find(&preamble->processes, pid);

	if (process)
		return process;

	process = u64_map__add_zeroed(&preamble->processes, pid, sizeof(*process));
	if (!process)
		return NULL;

	INIT_LIST_HEAD(&process->records);
	return process;
}

static int mark_alive(struct thread *thread, void *processes)
{
	struct process *process = u64_map__find(processes, (u32)thread__pid(thread));

	if (process)
		process->is_alive = true;
	return 0;
}

/* Drop the processes that have no thread left. The first thread may end before the others. */
static int preamble__sweep(struct preamble *preamble, struct machine *machine)
{
	struct u64_map alive = {};
	struct u64_map_slot *slot;
	int err = 0;

	machine__for_each_thread(machine, mark_alive, &preamble->processes);
	u64_map__for_each(&preamble->processes, slot) {
		struct process *process = slot->value;
		bool keep = process->is_alive || slot->key == KERNEL_PID;

		process->is_alive = false;
		if (keep && !err)
			err = u64_map__set(&alive, slot->key, process);
		if (!keep || err)
			process__delete(process);
	}
	u64_map__exit(&preamble->processes);
	preamble->processes = alive;
	preamble->sweep_at = 2 * alive.nr + SWEEP_MIN_PROCESSES;
	return err;
}

static int preamble__see_fork(struct preamble *preamble, const struct perf_record_fork *fork,
			      struct machine *machine)
{
	struct process *parent, *child;
	struct kept_record *record;

	/* A thread shares its mappings, and a process that perf found has them listed next. */
	if (fork->pid == fork->ppid || (fork->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		return 0;
	if (preamble->processes.nr >= preamble->sweep_at && preamble__sweep(preamble, machine))
		return -ENOMEM;

	parent = preamble__findnew(preamble, fork->ppid);
	child = preamble__findnew(preamble, fork->pid);
	if (!parent || !child)
		return -ENOMEM;

	records__drop_all(&child->records);
	list_for_each_entry(record, &parent->records, node) {
		struct kept_record *copy;
		union perf_event *event;

		copy = records__add(&child->records, &record->header, record->header.size);
		if (!copy)
			return -ENOMEM;

		copy->start = record->start;
		copy->end = record->end;
		event = (void *)&copy->header;
		event->mmap.pid = fork->pid;
		event->mmap.tid = fork->pid;
	}
	return 0;
}

/* Forget what @pid had within @len bytes from @start, and keep @event instead, if there is one. */
static int preamble__replace(struct preamble *preamble, u32 pid, u64 start, u64 len,
			     const union perf_event *event, const struct perf_sample *sample)
{
	struct process *process = preamble__findnew(preamble, pid);
	struct kept_record *record;

	if (!process)
		return -ENOMEM;

	if (len)
		records__drop_within(&process->records, start, start + len);
	if (!event)
		return 0;

	record = records__add(&process->records, &event->header,
			      event->header.size - evsel__id_hdr_size(sample->evsel));
	if (!record)
		return -ENOMEM;

	record->start = start;
	record->end = start + len;
	/* The thread that mapped it may be gone by then, and would be taken for alive. */
	if (pid != KERNEL_PID)
		((union perf_event *)&record->header)->mmap.tid = pid;
	return 0;
}

int preamble__see(struct preamble *preamble, const union perf_event *event,
		  const struct perf_sample *sample, struct machine *machine)
{
	bool is_gone;

	if (!sample)
		return records__add(&preamble->setup, &event->header, event->header.size) ?
		       0 : -ENOMEM;

	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		/* These fields are at the same place in both. */
		return preamble__replace(preamble, event->mmap.pid, event->mmap.start,
					 event->mmap.len, event, sample);
	case PERF_RECORD_KSYMBOL:
		is_gone = event->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
		return preamble__replace(preamble, KERNEL_PID, event->ksymbol.addr,
					 event->ksymbol.len, is_gone ? NULL : event, sample);
	case PERF_RECORD_CGROUP:
		return preamble__replace(preamble, KERNEL_PID, /*start=*/0, /*len=*/0, event,
					 sample);
	case PERF_RECORD_COMM:
		if (!(event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
			return 0;
		return preamble__replace(preamble, event->comm.pid, /*start=*/0, UINT64_MAX,
					 /*event=*/NULL, sample);
	case PERF_RECORD_FORK:
		return preamble__see_fork(preamble, &event->fork, machine);
	default:
		return 0;
	}
}

/**
 * struct replay - Where a preamble goes.
 * @writer: The file.
 * @id_size: The size of the ID fields at the end of each of the kernel's records.
 */
struct replay {
	struct data_writer *writer;
	u16 id_size;
};

static int replay__write(const struct replay *replay, const struct perf_event_header *record)
{
	/* As many as there are ID fields. */
	static const u64 zeroes[6];
	struct perf_event_header header = *record;

	header.size += replay->id_size;
	return data_writer__write(replay->writer, &header, sizeof(header)) ?:
	       data_writer__write(replay->writer, record + 1, record->size - sizeof(header)) ?:
	       data_writer__write(replay->writer, zeroes, replay->id_size);
}

static int replay__write_all(const struct replay *replay, const struct list_head *records)
{
	const struct kept_record *record;
	int err = 0;

	list_for_each_entry(record, records, node)
		err = err ?: replay__write(replay, &record->header);
	return err;
}

static int write_comm(struct thread *thread, void *replay)
{
	struct perf_record_comm comm = {
		.header = { .type = PERF_RECORD_COMM, .size = sizeof(comm) },
		.pid = thread__pid(thread),
		.tid = thread__tid(thread),
	};

	if (!thread__comm_set(thread))
		return 0;

	scnprintf(comm.comm, sizeof(comm.comm), "%s", thread__comm_str(thread));
	return replay__write(replay, &comm.header);
}

int preamble__write(struct preamble *preamble, struct machine *machine, struct data_writer *writer)
{
	static const struct perf_event_header end = {
		.type = PERF_RECORD_FINISHED_INIT, .size = sizeof(end),
	};
	const struct replay own = { .writer = writer };
	struct replay kernels = { .writer = writer, .id_size = machine->id_hdr_size };
	struct u64_map_slot *slot;
	int err;

	err = preamble__sweep(preamble, machine) ?: replay__write_all(&own, &preamble->setup) ?:
	      machine__for_each_thread(machine, write_comm, &kernels);
	u64_map__for_each(&preamble->processes, slot) {
		struct process *process = slot->value;

		err = err ?: replay__write_all(&kernels, &process->records);
	}
	return err ?: replay__write(&own, &end);
}
