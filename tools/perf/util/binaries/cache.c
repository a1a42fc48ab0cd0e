// SPDX-License-Identifier: GPL-2.0
/*
 * An entry of the build ID cache is the directory NAME/ID, which holds "elf" and
 * perhaps "debug", and the link .build-id/I/D that leads to it.
 */
#include "binaries/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "build-id.h"
#include "util.h"

/* Leaves room in a path for the cache's own directory, and what we add. */
#define NAME_MAX_BYTES	(PATH_MAX / 2)

/* Make @name a path that stays below the cache, and out of its .build-id. */
static void safe_name(char *safe, size_t size, const char *name)
{
	scnprintf(safe, size, "%s%s", name[0] == '/' ? "" : "/", name);
	for (char *slash = strchr(safe, '/'); slash; slash = strchr(slash + 1, '/')) {
		if (strstarts(slash, "/..") || strstarts(slash, "/.build-id"))
			slash[1] = '_';
	}
}

/* mkdir_p() takes only absolute paths, and the cache is ./.debug when HOME is unset. */
static int make_dirs(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	return mkdir(path, 0755) && errno != EEXIST ? -errno : 0;
}

bool build_id_cache__path(const struct build_id *bid, bool is_debug, char *path, size_t size)
{
	char hex[SBUILD_ID_SIZE], link[PATH_MAX];

	build_id__snprintf(bid, hex, sizeof(hex));
	return build_id_cache__linkname(hex, link, sizeof(link)) &&
	       snprintf(path, size, "%s/%s", link, is_debug ? "debug" : "elf") < (int)size;
}

/* Have the link of @bid lead to a directory, unless it does already. */
static int make_entry(const struct build_id *bid, const char *name)
{
	char hex[SBUILD_ID_SIZE], link[PATH_MAX], safe[NAME_MAX_BYTES], path[PATH_MAX];
	int err;

	build_id__snprintf(bid, hex, sizeof(hex));
	if (!build_id_cache__linkname(hex, link, sizeof(link)))
		return -ENAMETOOLONG;
	if (!access(link, F_OK))
		return 0;

	safe_name(safe, sizeof(safe), name);
	scnprintf(path, sizeof(path), "%s%s/%s", buildid_dir, safe, hex);
	err = make_dirs(path);
	if (err)
		return err;

	scnprintf(path, sizeof(path), "%s/.build-id/%.2s", buildid_dir, hex);
	err = make_dirs(path);
	if (err)
		return err;

	/* There may be a link whose directory has been removed. */
	unlink(link);
	scnprintf(path, sizeof(path), "../..%s/%s", safe, hex);
	return symlink(path, link) && errno != EEXIST ? -errno : 0;
}

static int copy_file(int to, int from)
{
	struct stat st;
	off_t offset = 0;

	/* Others may read the copy only if they may read the file. */
	if (fstat(from, &st) || fchmod(to, (st.st_mode & 0755) | 0400))
		return -errno;

	while (offset < st.st_size) {
		ssize_t len = sendfile(to, from, &offset, st.st_size - offset);

		if (len < 0)
			return -errno;
		if (len == 0)
			return -ESTALE;
	}
	return 0;
}

int build_id_cache__store(const struct build_id *bid, const char *name, int fd, bool is_debug)
{
	char path[PATH_MAX], temp[PATH_MAX];
	int copy, err;

	if (!build_id_cache__path(bid, is_debug, path, sizeof(path)))
		return -ENAMETOOLONG;

	err = make_entry(bid, name);
	if (err)
		return err;

	scnprintf(temp, sizeof(temp), "%s.XXXXXX", path);
	copy = mkostemp(temp, O_CLOEXEC);
	if (copy < 0)
		return -errno;

	err = copy_file(copy, fd);
	if (close(copy) && !err)
		err = -errno;
	if (!err && rename(temp, path))
		err = -errno;
	if (err)
		unlink(temp);
	return err;
}

static int link_file(const struct build_id *alias, const struct build_id *bid, bool is_debug)
{
	char from[PATH_MAX], to[PATH_MAX];

	if (!build_id_cache__path(bid, is_debug, from, sizeof(from)) ||
	    !build_id_cache__path(alias, is_debug, to, sizeof(to)))
		return -ENAMETOOLONG;

	unlink(to);
	return link(from, to) && errno != EEXIST ? -errno : 0;
}

int build_id_cache__alias(const struct build_id *alias, const struct build_id *bid,
			  const char *name)
{
	int err = make_entry(alias, name) ?: link_file(alias, bid, /*is_debug=*/false);

	/* Most binaries have none. */
	if (!err)
		link_file(alias, bid, /*is_debug=*/true);
	return err;
}
