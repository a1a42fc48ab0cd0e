/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_MAPPED_FILE_H
#define __PERF_BINARIES_MAPPED_FILE_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct perf_record_mmap2;
union perf_event;

/* Room for the path that fd_path() gives. */
#define FD_PATH_SIZE	32

/* The path through which this process can open its own descriptor again. */
const char *fd_path(char path[FD_PATH_SIZE], int fd);

/* Does @event map a file as user space code? */
bool perf_event__maps_code_file(const union perf_event *event);

/* Do the numbers in @mmap tell its file from any other, by a build ID or a stamp? */
bool mmap_event__is_identified(const struct perf_record_mmap2 *mmap);

/* A hash of the path and those numbers. */
u64 mmap_event__key(const struct perf_record_mmap2 *mmap);

/**
 * mmap_event__open() - Open the very file that a process has just mapped.
 * @mmap: The event. If it is not identified, it gets the file's stamp.
 * @relative: Another process that may have the same root, in case this one is gone; or 0.
 *
 * The file may be deleted, a memfd, or in a container. One that only has the
 * same path is never returned.
 *
 * Return: A descriptor, -ENOEXEC if the file is not ELF, or -ENOENT.
 */
int mmap_event__open(struct perf_record_mmap2 *mmap, pid_t relative);

#endif /* __PERF_BINARIES_MAPPED_FILE_H */
