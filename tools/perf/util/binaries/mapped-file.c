// SPDX-License-Identifier: GPL-2.0
/* Reach a file through the process that has it mapped. */
#include "binaries/mapped-file.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <linux/kernel.h>
#include <linux/magic.h>
#include <linux/string.h>

#include "binaries/identity.h"
#include "blake2s.h"
#include "build-id.h"
#include "event.h"
#include "map.h"
#include "symbol.h"

/* From <linux/fs.h>, whose copy in tools/ clashes with the C library's headers. */
#ifndef FS_IOC_GETVERSION
#define FS_IOC_GETVERSION	_IOR('v', 1, long)
#endif

const char *fd_path(char path[FD_PATH_SIZE], int fd)
{
	scnprintf(path, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
	return path;
}

bool perf_event__maps_code_file(const union perf_event *event)
{
	const struct perf_record_mmap2 *mmap = &event->mmap2;

	if (event->header.type != PERF_RECORD_MMAP2 ||
	    (event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    !(mmap->prot & PROT_EXEC) || (mmap->flags & MAP_HUGETLB))
		return false;

	/* The kernel's words for what has no path, such as "//toolong", start with two slashes. */
	return mmap->filename[0] == '/' && mmap->filename[1] != '/' &&
	       !is_anon_memory(mmap->filename) && !is_no_dso_memory(mmap->filename);
}

static bool mmap_event__has_build_id(const struct perf_record_mmap2 *mmap)
{
	return mmap->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
}

bool mmap_event__is_identified(const struct perf_record_mmap2 *mmap)
{
	return mmap_event__has_build_id(mmap) || is_file_stamp(mmap->ino_generation);
}

u64 mmap_event__key(const struct perf_record_mmap2 *mmap)
{
	struct blake2s_ctx hash;
	u64 key;

	blake2s_init(&hash, sizeof(key));
	blake2s_update(&hash, (const u8 *)mmap->filename, strlen(mmap->filename) + 1);
	if (mmap_event__has_build_id(mmap)) {
		u8 size = min_t(u8, mmap->build_id_size, BUILD_ID_SIZE);

		blake2s_update(&hash, mmap->build_id, size);
	} else {
		const u64 inode[] = { mmap->maj, mmap->min, mmap->ino, mmap->ino_generation };

		blake2s_update(&hash, (const u8 *)inode, sizeof(inode));
	}
	blake2s_final(&hash, (u8 *)&key);
	return key;
}

static bool has_build_id_of(const struct perf_record_mmap2 *mmap, int fd)
{
	struct build_id bid = { .size = 0, };
	char path[FD_PATH_SIZE];

	return filename__read_build_id(fd_path(path, fd), &bid) > 0 &&
	       bid.size == mmap->build_id_size && !memcmp(bid.data, mmap->build_id, bid.size);
}

static bool has_device_of(const struct perf_record_mmap2 *mmap, int fd, const struct stat *st)
{
	struct statfs fs;

	if (st->st_dev == makedev(mmap->maj, mmap->min))
		return true;

	/*
	 * Btrfs, overlayfs and others give stat() another device than the event has. A
	 * tmpfs does not, and counts its inodes from 1 in each container.
	 */
	return !fstatfs(fd, &fs) && fs.f_type != TMPFS_MAGIC;
}

static bool has_inode_of(const struct perf_record_mmap2 *mmap, int fd, const struct stat *st)
{
	/* File systems fill in an int, though the request's number says a long. */
	u32 generation[2];

	if (is_file_stamp(mmap->ino_generation))
		return file_stamp(st) == mmap->ino_generation;
	if (st->st_ino != mmap->ino || !has_device_of(mmap, fd, st))
		return false;

	/* A new file often gets the number of one that was just removed. */
	return !mmap->ino_generation || ioctl(fd, FS_IOC_GETVERSION, generation) ||
	       generation[0] == mmap->ino_generation;
}

static bool is_file_of(const struct perf_record_mmap2 *mmap, int fd)
{
	struct stat st;

	if (fstat(fd, &st))
		return false;

	return mmap_event__has_build_id(mmap) ? has_build_id_of(mmap, fd) :
						has_inode_of(mmap, fd, &st);
}

/* Open @path if it is the file of @mmap. Returns -1 otherwise. */
static int try_path(const struct perf_record_mmap2 *mmap, const char *path)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	char reopened[FD_PATH_SIZE];
	struct stat st;

	if (handle < 0)
		return -1;

	/* Merely opening a device or a FIFO may block, or have effects. */
	if (!fstat(handle, &st) && S_ISREG(st.st_mode))
		fd = open(fd_path(reopened, handle), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(handle);

	if (fd >= 0 && !is_file_of(mmap, fd)) {
		close(fd);
		return -1;
	}
	return fd;
}

static int try_root(const struct perf_record_mmap2 *mmap, pid_t pid)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "/proc/%d/root%s", pid, mmap->filename);
	return try_path(mmap, path);
}

/* Only a user with CAP_CHECKPOINT_RESTORE may follow the links in map_files. */
static int try_mapping(const struct perf_record_mmap2 *mmap)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", mmap->pid, mmap->start,
		  mmap->start + mmap->len);
	return try_path(mmap, path);
}

static int try_program(const struct perf_record_mmap2 *mmap)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "/proc/%d/exe", mmap->pid);
	return try_path(mmap, path);
}

/* A library in a memfd is loaded through a descriptor, which the process may still have. */
static int try_descriptors(const struct perf_record_mmap2 *mmap)
{
	char path[PATH_MAX], target[PATH_MAX];
	struct dirent *entry;
	int fd = -1;
	DIR *dir;

	scnprintf(path, sizeof(path), "/proc/%d/fd", mmap->pid);
	dir = opendir(path);
	if (!dir)
		return -1;

	while (fd < 0 && (entry = readdir(dir)) != NULL) {
		ssize_t len = readlinkat(dirfd(dir), entry->d_name, target, sizeof(target) - 1);

		if (len < 0)
			continue;

		target[len] = '\0';
		if (strcmp(target, mmap->filename))
			continue;

		scnprintf(path, sizeof(path), "/proc/%d/fd/%s", mmap->pid, entry->d_name);
		fd = try_path(mmap, path);
	}
	closedir(dir);
	return fd;
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

int mmap_event__open(struct perf_record_mmap2 *mmap, pid_t relative)
{
	int fd = try_root(mmap, mmap->pid);
	struct stat st;

	if (fd < 0)
		fd = try_mapping(mmap);
	if (fd < 0)
		fd = try_program(mmap);
	if (fd < 0 && strstarts(mmap->filename, "/memfd:"))
		fd = try_descriptors(mmap);
	if (fd < 0 && relative > 0)
		fd = try_root(mmap, relative);
	if (fd < 0)
		fd = try_path(mmap, mmap->filename);
	if (fd < 0)
		return -ENOENT;

	if (!is_elf(fd) || fstat(fd, &st)) {
		close(fd);
		return -ENOEXEC;
	}
	if (!mmap_event__is_identified(mmap))
		mmap->ino_generation = file_stamp(&st);
	return fd;
}
