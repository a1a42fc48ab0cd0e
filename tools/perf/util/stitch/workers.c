// SPDX-License-Identifier: GPL-2.0
#include "stitch/workers.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "intlist.h"

/* The option that would record them is spelt out for up to this many. */
#define NAMED_MAX	256

/**
 * struct process - What /proc says of one.
 * @pid: Its ID.
 * @parent: Its parent's.
 * @ticks: The CPU time that it has used.
 */
struct process {
	pid_t pid, parent;
	u64 ticks;
};

struct workers {
	const char *pids;
	struct process *list;
	size_t nr;
};

static bool process__read(struct process *process, pid_t pid)
{
	char path[32], *text, *fields;
	u64 user, system;
	size_t size;
	bool found;

	snprintf(path, sizeof(path), "%d/stat", pid);
	if (procfs__read_str(path, &text, &size) < 0)
		return false;

	/* The name comes before these, and may hold anything. */
	fields = memrchr(text, ')', size);
	found = fields && sscanf(fields, ") %*c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64
				 " %" SCNu64, &process->parent, &user, &system) == 3;
	free(text);
	if (found) {
		process->pid = pid;
		process->ticks = user + system;
	}
	return found;
}

/* List all processes but perf itself and those that are @named. */
static void workers__read_all(struct workers *workers, struct intlist *named)
{
	DIR *dir = opendir(procfs__mountpoint());
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		struct process process, *list;
		pid_t pid = atoi(entry->d_name);

		if (!pid || pid == getpid() || intlist__has_entry(named, pid) ||
		    !process__read(&process, pid))
			continue;

		list = reallocarray(workers->list, workers->nr + 1, sizeof(*list));
		if (!list)
			break;
		list[workers->nr++] = process;
		workers->list = list;
	}
	if (dir)
		closedir(dir);
}

/* Keep only the descendants of @family, which gains them. Each pass finds a generation. */
static void workers__narrow(struct workers *workers, struct intlist *family)
{
	struct process *list = workers->list;
	size_t kept = 0, before;

	do {
		before = kept;
		for (size_t i = kept; i < workers->nr; i++) {
			struct process process = list[i];

			if (!intlist__has_entry(family, process.parent))
				continue;

			intlist__add(family, process.pid);
			list[i] = list[kept];
			list[kept++] = process;
		}
	} while (kept > before);
	workers->nr = kept;
}

struct workers *workers__new(const char *pids)
{
	struct workers *workers = zalloc(sizeof(*workers));
	struct intlist *family = intlist__new(pids);

	if (workers && family) {
		workers->pids = pids;
		workers__read_all(workers, family);
		workers__narrow(workers, family);
	}
	intlist__delete(family);
	if (workers && workers->nr)
		return workers;

	workers__delete(workers);
	return NULL;
}

void workers__delete(struct workers *workers)
{
	if (workers)
		free(workers->list);
	free(workers);
}

void workers__warn(const struct workers *workers, bool nothing_recorded)
{
	struct process now;
	u64 ticks = 0;

	for (size_t i = 0; i < workers->nr; i++) {
		if (process__read(&now, workers->list[i].pid) && now.ticks > workers->list[i].ticks)
			ticks += now.ticks - workers->list[i].ticks;
	}
	if (quiet || (!ticks && !nothing_recorded))
		return;

	fprintf(stderr,
		"Not recorded: %zu child %s that %s running already, and used %.2f s of CPU time.\n"
		"-p follows only children that start later. ",
		workers->nr, workers->nr == 1 ? "process" : "processes",
		workers->nr == 1 ? "was" : "were", (double)ticks / sysconf(_SC_CLK_TCK));
	if (workers->nr > NAMED_MAX) {
		fprintf(stderr, "Name the workers too, or use -a.\n");
		return;
	}

	fprintf(stderr, "Name the workers too: -p %s", workers->pids);
	for (size_t i = 0; i < workers->nr; i++)
		fprintf(stderr, ",%d", workers->list[i].pid);
	fputc('\n', stderr);
}
