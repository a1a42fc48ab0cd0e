// SPDX-License-Identifier: GPL-2.0
/* Put one binary in the build ID cache. */
#include "binaries/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "binaries/cache.h"
#include "binaries/identity.h"
#include "binaries/mapped-file.h"
#include "binaries/search.h"
#include "build-id.h"
#include "dso.h"

#define FILE_MAX_BYTES	((u64)KEEP_FILE_MAX_GB * SZ_1G)
#define TOTAL_MAX_BYTES	((u64)KEEP_TOTAL_MAX_GB * SZ_1G)

bool dso__is_installed(struct dso *dso)
{
	const char *path = dso__long_name(dso);
	struct stat st;

	/* A package manager replaces a file. 'cp' and the like write to it. */
	if (!strstarts(path, "/usr/") || strstarts(path, "/usr/local/") ||
	    strstarts(path, "/usr/src/"))
		return false;

	return !build_id__is_made_up(dso__bid(dso)) && dso__owns_file(dso, path) &&
	       !stat(path, &st) && (u64)st.st_size <= FILE_MAX_BYTES;
}

static bool open_file(const char *path, void *arg)
{
	int *fd = arg;

	*fd = open(path, O_RDONLY | O_CLOEXEC);
	return *fd >= 0;
}

int dso__open_debug_file(struct dso *dso, pid_t pid)
{
	char root[32];
	int fd = -1;

	scnprintf(root, sizeof(root), "/proc/%d/root", pid);
	if (!dso__search_debug_files_in(dso, root, open_file, &fd))
		dso__search_files(dso, DSO_FILES__DEBUG, open_file, &fd);
	return fd;
}

/* Does the cache have a file as good as one of @size bytes? */
static bool is_cached(struct dso *dso, const struct build_id *bid, off_t size, bool is_debug)
{
	char path[PATH_MAX];
	struct stat st;

	if (!build_id_cache__path(bid, is_debug, path, sizeof(path)))
		return false;

	/* A smaller one was stripped. A hard link may have been overwritten with another build. */
	return !stat(path, &st) && st.st_size >= size &&
	       (build_id__is_made_up(bid) || dso__owns_file(dso, path));
}

static int store(struct dso *dso, struct keep_budget *budget, const struct build_id *bid, int fd,
		 bool is_debug)
{
	struct stat st;
	int err;

	if (fstat(fd, &st))
		return -errno;
	if (is_cached(dso, bid, st.st_size, is_debug))
		return 0;
	if ((u64)st.st_size > FILE_MAX_BYTES || budget->used_bytes + st.st_size > TOTAL_MAX_BYTES)
		return -EFBIG;

	err = build_id_cache__store(bid, dso__long_name(dso), fd, is_debug);
	if (!err)
		budget->used_bytes += st.st_size;
	return err;
}

/* Leaves @bid as it is for a file that is too large to keep, and so not worth hashing. */
static int identify(struct dso *dso, int fd, struct build_id *bid)
{
	char path[FD_PATH_SIZE];
	struct build_id content;
	struct stat st;
	int err;

	if (fstat(fd, &st))
		return -errno;
	if ((u64)st.st_size > FILE_MAX_BYTES)
		return 0;

	err = build_id__from_content(&content, fd);
	if (err)
		return err;
	/* It may have been written to in the meantime. */
	if (!dso__owns_file(dso, fd_path(path, fd)))
		return -ESTALE;

	*bid = content;
	return 0;
}

int dso__keep(struct dso *dso, int debug_fd, struct keep_budget *budget, struct build_id *bid)
{
	int fd, err = 0;

	*bid = *dso__bid(dso);
	if (!dso__search_files(dso, DSO_FILES__BINARY, open_file, &fd))
		return budget->enabled ? -ESTALE : 0;

	if (build_id__is_made_up(bid))
		err = identify(dso, fd, bid);
	if (!err && budget->enabled)
		err = store(dso, budget, bid, fd, /*is_debug=*/false);
	close(fd);
	if (!budget->enabled)
		return 0;

	if (!err && debug_fd >= 0)
		err = store(dso, budget, bid, debug_fd, /*is_debug=*/true);
	return err;
}
