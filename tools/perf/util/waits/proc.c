// SPDX-License-Identifier: GPL-2.0
#include "waits/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <sys/uio.h>

/* As proc_pid_stat(5) counts. */
#define STAT_FIELD_CPU	39

/* Returns 0 or a negative errno. Either way @text is a string, with as much as fits. */
static int read_text(u32 tid, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	ssize_t len;
	int fd, err;

	text[0] = '\0';
	snprintf(path, sizeof(path), "%s/%u/task/%u/%s", procfs__mountpoint(), tid, tid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;

	len = read(fd, text, size - 1);
	err = len < 0 ? -errno : 0;
	if (len > 0)
		text[len] = '\0';
	close(fd);
	return err;
}

bool proc__read_status(u32 tid, u32 *pid, enum wait_state *state)
{
	const char *fields;
	char text[512], letter;

	/* The kernel escapes any line break in the name, which comes first. */
	read_text(tid, "status", text, sizeof(text));
	fields = strstr(text, "\nState:");
	if (!fields || sscanf(fields, " State: %c %*[^\n] Tgid: %u", &letter, pid) != 2)
		return false;

	if (letter == 'R')
		*state = WAIT_RUNNABLE;
	else
		*state = letter == 'D' ? WAIT_BLOCKED : WAIT_SLEEPING;
	return letter != 'Z' && letter != 'X';
}

u32 proc__read_cpu(u32 tid)
{
	const char *field;
	char text[1024];

	/* The second field is the name, in parentheses, which may hold anything. */
	read_text(tid, "stat", text, sizeof(text));
	field = strrchr(text, ')');
	for (int nr = 2; field && nr < STAT_FIELD_CPU; nr++)
		field = strchr(field + 1, ' ');
	return field ? strtoul(field, NULL, 10) : 0;
}

struct run_delay proc__read_run_delay(u32 tid)
{
	struct run_delay delay;
	char text[80];

	read_text(tid, "schedstat", text, sizeof(text));
	if (sscanf(text, "%*s %" SCNu64 " %" SCNu64, &delay.ns, &delay.nr_runs) != 2)
		return (struct run_delay){};
	return delay;
}

static char *cut_last_word(char *text)
{
	char *space = strrchr(text, ' ');

	if (!space)
		return NULL;

	*space = '\0';
	return space + 1;
}

int proc__read_user_regs(u32 tid, u64 *ip, u64 *sp)
{
	const char *ip_text, *sp_text;
	char text[256];
	int err = read_text(tid, "syscall", text, sizeof(text));

	if (err)
		return err == -EACCES ? -EPERM : err;

	/* Before these two come the call's number and its arguments, or only -1. */
	ip_text = cut_last_word(text);
	sp_text = cut_last_word(text);
	if (!ip_text || !sp_text)
		return -EBUSY;

	*ip = strtoull(ip_text, NULL, 16);
	*sp = strtoull(sp_text, NULL, 16);
	return 0;
}

size_t proc__read_memory(u32 tid, u64 addr, void *buf, size_t size)
{
	struct iovec ours = { buf, size }, theirs = { (void *)(uintptr_t)addr, size };
	ssize_t len = process_vm_readv(tid, &ours, 1, &theirs, 1, /*flags=*/0);

	return len < 0 ? 0 : len;
}

u64 proc__find_mapping_end(u32 tid, u64 addr)
{
	char path[PATH_MAX];
	u64 start, end, found = 0;
	FILE *fp;

	snprintf(path, sizeof(path), "%s/%u/maps", procfs__mountpoint(), tid);
	fp = fopen(path, "re");
	if (!fp)
		return 0;

	while (!found && fscanf(fp, "%" SCNx64 "-%" SCNx64 "%*[^\n]", &start, &end) == 2) {
		if (addr >= start && addr < end)
			found = end;
	}
	fclose(fp);
	return found;
}

void proc__read_kernel_stack(u32 tid, char *text, size_t size)
{
	read_text(tid, "stack", text, size);
}
