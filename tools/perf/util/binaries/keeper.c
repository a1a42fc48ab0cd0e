// SPDX-License-Identifier: GPL-2.0
/* Follow a live recording, and decide which files to hold and when to keep them. */
#include "binaries/keeper.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "binaries/cache.h"
#include "binaries/handover.h"
#include "binaries/identity.h"
#include "binaries/keep.h"
#include "binaries/mapped-file.h"
#include "branch.h"
#include "data-rewrite/writer.h"
#include "debug.h"
#include "dso.h"
#include "event.h"
#include "jit/dso-jit.h"
#include "jit/generated.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "path.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "u64-map.h"
#include "util.h"
#include "vdso.h"

/* Past this many, the file that has waited longest for a sample is let go. */
#define HELD_MAX_FILES		8192
/* How often, in the recording's time, to look for files that have got their first sample. */
#define TICK_NS			(10 * NSEC_PER_MSEC)
/*
 * Up to this size, a file and its debug file are kept at once, before they can be
 * overwritten. More would hold the recording up for over 20 ms, so it waits for the end.
 */
#define AT_ONCE_MAX_BYTES	SZ_8M
/* Of the files that are left out, this many are named. */
#define NAMED_MAX_FILES		10

/**
 * struct held_file - A binary that some process has mapped.
 * @node: In the keeper's list of unsampled or of sampled files, if it is held or sampled.
 * @dso: NULL until the mmap event has been seen.
 * @fd: The file, or -1.
 * @debug_fd: Its debug file, from the first sample on; or -1.
 * @pid: The process that last mapped it.
 * @path: The path of @fd, to which the dso points.
 * @id: What the event says of the file.
 * @has_alias: The event had no build ID, so readers need an entry in the table.
 * @sampled: It is on the list of those.
 * @done: dso__keep() has run.
 * @cached: The dso now finds the file in the cache, so it need not be held.
 * @err: What dso__keep() returned.
 * @bid: The ID that it gave.
 */
struct held_file {
	struct list_head node;
	struct dso *dso;
	int fd, debug_fd;
	pid_t pid;
	char path[FD_PATH_SIZE];
	struct dso_id id;
	bool has_alias, sampled, done, cached;
	int err;
	struct build_id bid;
};

struct keeper {
	struct handover *handover;
	struct keep_budget budget;
	/* From mmap_event__key() to a struct held_file. */
	struct u64_map files;
	/* Each has the oldest first. */
	struct list_head unsampled, sampled;
	unsigned int nr_held, max_held;
	u64 next_tick;
};

struct keeper *keeper__new(struct handover *handover, bool use_cache)
{
	struct keeper *keeper = zalloc(sizeof(*keeper));
	struct rlimit limit = {};

	if (!keeper)
		return NULL;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	/* The rest is for perf maps, and whatever else is opened. */
	keeper->max_held = min_t(u64, limit.rlim_cur / 2, HELD_MAX_FILES);

	keeper->handover = handover;
	keeper->budget.enabled = use_cache;
	INIT_LIST_HEAD(&keeper->unsampled);
	INIT_LIST_HEAD(&keeper->sampled);
	symbol__elf_init();
	return keeper;
}

static void keeper__let_go(struct keeper *keeper, struct held_file *file)
{
	if (file->debug_fd >= 0)
		close(file->debug_fd);
	file->debug_fd = -1;
	if (file->fd < 0)
		return;

	if (file->dso && dso__held_path(file->dso) == file->path)
		dso__set_held_path(file->dso, NULL);
	close(file->fd);
	file->fd = -1;
	keeper->nr_held--;
}

void keeper__delete(struct keeper *keeper)
{
	struct u64_map_slot *slot;

	if (!keeper)
		return;

	u64_map__for_each(&keeper->files, slot) {
		struct held_file *file = slot->value;

		keeper__let_go(keeper, file);
		dso__put(file->dso);
		free(file);
	}
	u64_map__exit(&keeper->files);
	free(keeper);
}

static struct held_file *keeper__findnew(struct keeper *keeper, u64 key)
{
	struct held_file *file = u64_map__find(&keeper->files, key);

	if (file)
		return file;

	file = u64_map__add_zeroed(&keeper->files, key, sizeof(*file));
	if (!file)
		return NULL;

	INIT_LIST_HEAD(&file->node);
	file->fd = -1;
	file->debug_fd = -1;
	return file;
}

/* An unwinder asks for the image of each frame's dso, which costs us nothing per sample. */
static bool held_file__has_samples(const struct held_file *file)
{
	return file->dso && (RC_CHK_ACCESS(file->dso)->image || dso__hit(file->dso));
}

static void keeper__hold_debug_file(struct keeper *keeper, struct held_file *file)
{
	if (keeper->budget.enabled && file->debug_fd < 0)
		file->debug_fd = dso__open_debug_file(file->dso, file->pid);
}

/* Let readers that have no table of build IDs find the file too. So does our own dso. */
static int held_file__link_placeholder(const struct held_file *file)
{
	struct build_id placeholder;

	if (!is_file_stamp(file->id.ino_generation))
		return 0;

	build_id__placeholder(&placeholder, &file->id);
	return build_id_cache__alias(&placeholder, &file->bid, dso__long_name(file->dso));
}

static void keeper__keep(struct keeper *keeper, struct held_file *file)
{
	file->err = dso__keep(file->dso, file->debug_fd, &keeper->budget, &file->bid);
	/* Another process may yet map the file, and so bring it within reach. */
	file->done = file->err != -ESTALE;

	file->cached = keeper->budget.enabled && !file->err && !held_file__link_placeholder(file);
	if (file->cached)
		keeper__let_go(keeper, file);
}

static u64 file_size(int fd)
{
	struct stat st;

	return fd < 0 || fstat(fd, &st) ? 0 : st.st_size;
}

static void keeper__note_sampled(struct keeper *keeper, struct held_file *file)
{
	file->sampled = true;
	file->bid = *dso__bid(file->dso);
	list_move_tail(&file->node, &keeper->sampled);

	/* It stays held, and is kept in the end if it has been upgraded by then. */
	if (file->fd < 0 || dso__is_installed(file->dso))
		return;

	keeper__hold_debug_file(keeper, file);
	if (file_size(file->fd) + file_size(file->debug_fd) <= AT_ONCE_MAX_BYTES)
		keeper__keep(keeper, file);
}

static bool keeper__make_room(struct keeper *keeper)
{
	struct held_file *file, *next;

	list_for_each_entry_safe(file, next, &keeper->unsampled, node) {
		if (keeper->nr_held < keeper->max_held)
			break;

		if (held_file__has_samples(file)) {
			keeper__note_sampled(keeper, file);
		} else {
			keeper__let_go(keeper, file);
			list_del_init(&file->node);
		}
	}
	return keeper->nr_held < keeper->max_held;
}

/* Takes @fd over, which may be negative. Returns the file of @key, or NULL without memory. */
static struct held_file *keeper__hold(struct keeper *keeper, u64 key, int fd)
{
	struct held_file *file = keeper__findnew(keeper, key);

	if (fd < 0)
		return file;
	if (!file || file->fd >= 0 || file->cached || !keeper__make_room(keeper)) {
		close(fd);
		return file;
	}

	file->fd = fd;
	fd_path(file->path, fd);
	keeper->nr_held++;
	if (!file->sampled)
		list_move_tail(&file->node, &keeper->unsampled);
	return file;
}

static pid_t machine__parent_of(struct machine *machine, pid_t pid)
{
	struct thread *thread = machine__find_thread(machine, pid, pid);
	pid_t parent = thread ? thread__ppid(thread) : 0;

	thread__put(thread);
	return parent;
}

/* Enter the alias of a file in @machine, as reading the finished recording will. */
static int held_file__add_alias(struct held_file *file, const struct perf_record_mmap2 *mmap,
				struct dso_id *id, struct machine *machine)
{
	char alias[PATH_MAX];
	struct dso *entry;

	if (!file_alias(alias, sizeof(alias), mmap->filename, id))
		return 0;

	entry = machine__findnew_dso(machine, alias);
	if (!entry)
		return -ENOMEM;

	if (file->fd < 0 || filename__read_build_id(file->path, &id->build_id) <= 0)
		build_id__placeholder(&id->build_id, id);
	dso__set_build_id(entry, &id->build_id);
	dso__put(entry);
	file->has_alias = true;
	return 0;
}

/* Make the dso that @machine is about to look for. */
static int held_file__add_dso(struct held_file *file, const struct perf_record_mmap2 *mmap,
			      struct machine *machine)
{
	struct dso_id id = dso_id_empty;
	int err = 0;

	if (mmap->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		build_id__init(&id.build_id, mmap->build_id, mmap->build_id_size);
	} else {
		id.maj = mmap->maj;
		id.min = mmap->min;
		id.ino = mmap->ino;
		id.ino_generation = mmap->ino_generation;
		id.mmap2_valid = true;
		id.mmap2_ino_generation_valid = true;
		/* A file that we never saw needs an ID only to keep another from passing for it. */
		if (mmap_event__is_identified(mmap) || is_regular_file(mmap->filename))
			err = held_file__add_alias(file, mmap, &id, machine);
	}
	if (err)
		return err;

	file->id = id;
	file->dso = machine__findnew_dso_id(machine, mmap->filename, &id);
	return file->dso ? 0 : -ENOMEM;
}

static int keeper__see_mmap(struct keeper *keeper, struct perf_record_mmap2 *mmap,
			    struct machine *machine)
{
	struct held_file *file;
	u64 key;
	int fd;

	while ((fd = handover__receive(keeper->handover, &key)) >= 0)
		keeper__hold(keeper, key, fd);

	/* The recorder does not open what was mapped before it started, and may come too late. */
	file = u64_map__find(&keeper->files, mmap_event__key(mmap));
	if (!file || (file->fd < 0 && !file->cached)) {
		fd = mmap_event__open(mmap, machine__parent_of(machine, mmap->pid));
		if (fd == -ENOEXEC)
			return 0;

		file = keeper__hold(keeper, mmap_event__key(mmap), fd);
	}
	if (!file || (!file->dso && held_file__add_dso(file, mmap, machine)))
		return -ENOMEM;

	file->pid = mmap->pid;
	if (file->fd >= 0)
		dso__set_held_path(file->dso, file->path);
	return 0;
}

/* The kernel gives the vdso no ID, and a reader on another machine would take its own. */
static void identify_vdso(struct perf_record_mmap2 *mmap, struct machine *machine)
{
	struct thread *thread = machine__findnew_thread(machine, mmap->pid, mmap->tid);
	struct dso *dso = thread ? machine__findnew_vdso(machine, thread) : NULL;
	/* That of a 32-bit process is another, and perf may have failed to tell. */
	bool is_like_ours = sizeof(long) == sizeof(u32) || mmap->start > UINT32_MAX;
	struct build_id bid = { .size = 0, };

	if (dso && dso__has_build_id(dso))
		bid = *dso__bid(dso);
	else if (dso)
		filename__read_build_id(dso__long_name(dso), &bid);

	if (is_like_ours && bid.size) {
		mmap->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		mmap->build_id_size = bid.size;
		memcpy(mmap->build_id, bid.data, bid.size);
	}
	dso__put(dso);
	thread__put(thread);
}

/* @last is the map of the address before, and is updated. */
static void mark_hit(struct maps *maps, u64 addr, struct map **last)
{
	if (*last && addr >= map__start(*last) && addr < map__end(*last))
		return;

	map__put(*last);
	*last = maps__find(maps, addr);
	if (*last && map__dso(*last))
		dso__set_hit(map__dso(*last));
}

/* For the addresses that no unwinder will look at. */
static void mark_hits(struct machine *machine, struct perf_sample *sample)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	struct branch_entry *branches = perf_sample__branch_entries(sample);
	bool has_chain = sample->callchain && !sample->user_stack.size;
	struct map *last = NULL;
	struct maps *maps;

	if (!thread)
		return;

	maps = thread__maps(thread);
	mark_hit(maps, sample->ip, &last);
	for (u64 i = 0; has_chain && i < sample->callchain->nr; i++)
		mark_hit(maps, sample->callchain->ips[i], &last);
	for (u64 i = 0; sample->branch_stack && i < sample->branch_stack->nr; i++) {
		mark_hit(maps, branches[i].from, &last);
		mark_hit(maps, branches[i].to, &last);
	}
	map__put(last);
	thread__put(thread);
}

static void keeper__tick(struct keeper *keeper, struct machine *machine, pid_t pid)
{
	struct held_file *file, *next;

	list_for_each_entry_safe(file, next, &keeper->unsampled, node) {
		if (held_file__has_samples(file))
			keeper__note_sampled(keeper, file);
	}
	machine__hold_jit_files(machine, pid);
}

int keeper__see(struct keeper *keeper, union perf_event *event, struct perf_sample *sample,
		struct machine *machine)
{
	if (perf_event__maps_code_file(event))
		return keeper__see_mmap(keeper, &event->mmap2, machine);

	if (event->header.type == PERF_RECORD_MMAP2 && is_vdso_map(event->mmap2.filename))
		identify_vdso(&event->mmap2, machine);
	if (event->header.type == PERF_RECORD_EXIT && event->fork.pid == event->fork.tid)
		keeper__tick(keeper, machine, event->fork.pid);
	if (event->header.type != PERF_RECORD_SAMPLE)
		return 0;

	if (!sample->user_stack.size || sample->branch_stack)
		mark_hits(machine, sample);
	if (sample->time >= keeper->next_tick) {
		keeper->next_tick = sample->time + TICK_NS;
		keeper__tick(keeper, machine, sample->pid);
	}
	return 0;
}

static void held_file__warn(const struct held_file *file)
{
	const char *name = dso__long_name(file->dso);

	errno = -file->err;
	if (file->err == -ESTALE)
		pr_warning("Not kept: %s, which was gone or changed before perf could read it.\n",
			   name);
	else if (file->err == -EFBIG)
		pr_warning("Not kept: %s, or its debug file. The limit is %d GB for a file, and %d GB for a recording.\n",
			   name, KEEP_FILE_MAX_GB, KEEP_TOTAL_MAX_GB);
	else
		pr_warning("Not kept: %s. Cannot write to %s: %m\n", name, buildid_dir);
}

static int held_file__write_id(const struct held_file *file, struct data_writer *writer)
{
	const char *name = dso__long_name(file->dso);
	char alias[PATH_MAX];

	if (file->has_alias && file_alias(alias, sizeof(alias), name, &file->id))
		name = alias;
	return data_writer__build_id(writer, HOST_KERNEL_ID, name, &file->bid);
}

int keeper__finish(struct keeper *keeper, struct data_writer *writer)
{
	unsigned int nr_left_out = 0;
	bool needs_table = false;
	struct u64_map_slot *slot;
	struct held_file *file;
	int err = 0;

	u64_map__for_each(&keeper->files, slot) {
		file = slot->value;
		if (!file->sampled && held_file__has_samples(file))
			keeper__note_sampled(keeper, file);
	}

	list_for_each_entry(file, &keeper->sampled, node) {
		if (dso__is_generated(file->dso))
			continue;
		if (!file->done && !dso__is_installed(file->dso)) {
			keeper__hold_debug_file(keeper, file);
			keeper__keep(keeper, file);
		}
		if (file->err && nr_left_out++ < NAMED_MAX_FILES)
			held_file__warn(file);
		needs_table |= file->has_alias;
	}
	if (nr_left_out > NAMED_MAX_FILES)
		pr_warning("Not kept: %u more files.\n", nr_left_out - NAMED_MAX_FILES);

	/* If there is a table at all, 'perf buildid-list' shows nothing else. */
	list_for_each_entry(file, &keeper->sampled, node) {
		if (!err && needs_table && file->bid.size)
			err = held_file__write_id(file, writer);
	}
	return err;
}
