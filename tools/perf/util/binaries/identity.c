// SPDX-License-Identifier: GPL-2.0
/* Know a file again that has no build ID. */
#include "binaries/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "blake2s.h"
#include "build-id.h"
#include "machine.h"
#include "symbol.h"

/* A made-up ID starts with one of these. One real ID in 2^55 does so too. */
#define PREFIX_BYTES	7
static const u8 content_prefix[PREFIX_BYTES] = { 0xf1, 0x1e, 0xc0, 0x47, 0xe4, 0x70, 0x01 };
static const u8 placeholder_prefix[PREFIX_BYTES] = { 0xf1, 0x1e, 0xc0, 0x47, 0xe4, 0x70, 0x00 };

u64 file_stamp(const struct stat *st)
{
	const u64 fields[] = {
		st->st_dev, st->st_ino, st->st_size, st->st_mtim.tv_sec, st->st_mtim.tv_nsec,
	};
	struct blake2s_ctx hash;
	u64 stamp;

	blake2s_init(&hash, sizeof(stamp));
	blake2s_update(&hash, (const u8 *)fields, sizeof(fields));
	blake2s_final(&hash, (u8 *)&stamp);
	return stamp | 1ULL << 63;
}

int build_id__from_content(struct build_id *bid, int fd)
{
	struct blake2s_ctx hash;
	u8 buf[SZ_32K];
	off_t offset = 0;
	ssize_t len;

	blake2s_init(&hash, BUILD_ID_SIZE - PREFIX_BYTES);
	while ((len = pread(fd, buf, sizeof(buf), offset)) > 0) {
		blake2s_update(&hash, buf, len);
		offset += len;
	}
	if (len < 0)
		return -errno;

	bid->size = BUILD_ID_SIZE;
	memcpy(bid->data, content_prefix, PREFIX_BYTES);
	blake2s_final(&hash, bid->data + PREFIX_BYTES);
	return 0;
}

void build_id__placeholder(struct build_id *bid, const struct dso_id *id)
{
	*bid = (struct build_id){ .size = BUILD_ID_SIZE };
	memcpy(bid->data, placeholder_prefix, PREFIX_BYTES);
	memcpy(bid->data + PREFIX_BYTES, &id->ino_generation, sizeof(id->ino_generation));
}

static bool build_id__has_prefix(const struct build_id *bid, const u8 *prefix)
{
	return bid->size == BUILD_ID_SIZE && !memcmp(bid->data, prefix, PREFIX_BYTES);
}

bool build_id__is_made_up(const struct build_id *bid)
{
	return build_id__has_prefix(bid, content_prefix) ||
	       build_id__has_prefix(bid, placeholder_prefix);
}

bool file_alias(char *alias, size_t size, const char *path, const struct dso_id *id)
{
	return snprintf(alias, size, "%s (inode %u:%u:%" PRIu64 ":%" PRIx64 ")", path, id->maj,
			id->min, id->ino, id->ino_generation) < (int)size;
}

/* The file may have a build ID after all: the kernel reads one only from the page cache. */
static void dso_id__identify_by_stamp(struct dso_id *id, const char *path)
{
	struct stat st;

	if (stat(path, &st) || file_stamp(&st) != id->ino_generation ||
	    filename__read_build_id(path, &id->build_id) <= 0)
		build_id__placeholder(&id->build_id, id);
}

void machine__identify_file(struct machine *machine, const char *path, struct dso_id *id)
{
	char alias[PATH_MAX];
	struct dso *entry;

	if (!id->mmap2_valid || !id->ino || !file_alias(alias, sizeof(alias), path, id))
		return;

	entry = dsos__find(&machine->dsos, alias, /*cmp_short=*/false);
	if (entry)
		id->build_id = *dso__bid(entry);
	else if (is_file_stamp(id->ino_generation))
		dso_id__identify_by_stamp(id, path);
	dso__put(entry);
}

static bool dso__has_content_of(struct dso *dso, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct build_id bid;
	bool same;

	if (fd < 0)
		return false;

	same = !build_id__from_content(&bid, fd) && dso__build_id_equal(dso, &bid);
	close(fd);
	return same;
}

static bool dso__was_recorded_from(struct dso *dso, const char *path)
{
	struct dso_compared *last = &RC_CHK_ACCESS(dso)->compared;
	struct stat st;
	u64 stamp;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;

	stamp = file_stamp(&st);
	if (stamp == dso__id(dso)->ino_generation)
		return true;
	if (!build_id__has_prefix(dso__bid(dso), content_prefix))
		return false;

	/* It may be a copy, as on another machine. */
	if (last->stamp != stamp) {
		last->stamp = stamp;
		last->same = dso__has_content_of(dso, path);
	}
	return last->same;
}

bool dso__vouches_for(struct dso *dso, enum dso_binary_type type, const char *path)
{
	char in_place[PATH_MAX];

	if (!build_id__is_made_up(dso__bid(dso)))
		return false;
	if (type == DSO_BINARY_TYPE__BUILD_ID_CACHE ||
	    type == DSO_BINARY_TYPE__BUILD_ID_CACHE_DEBUGINFO)
		return true;
	if (type == DSO_BINARY_TYPE__SYSTEM_PATH_DSO || type == DSO_BINARY_TYPE__GNU_DEBUGDATA)
		return dso__was_recorded_from(dso, path);

	symbol__join_symfs(in_place, dso__long_name(dso));
	return dso__was_recorded_from(dso, in_place);
}
