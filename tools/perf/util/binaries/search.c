// SPDX-License-Identifier: GPL-2.0
/* Where a binary and its debug files may be, and whether a file is the right one. */
#include "binaries/search.h"

#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "binaries/identity.h"
#include "build-id.h"
#include "dso.h"
#include "namespaces.h"
#include "path.h"
#include "symbol.h"

struct place {
	enum dso_binary_type type;
	/* The file there is the one that was mapped, and not a debug file. */
	bool is_binary;
	/* The place is ours, and not in the process's file system. */
	bool is_cache;
};

/*
 * The binary comes before its copy in the cache: its pages are likely in
 * memory, and libdw looks for .dwo files beside the file that it was given.
 */
static const struct place places[] = {
	{ .type = DSO_BINARY_TYPE__SYSTEM_PATH_DSO, .is_binary = true },
	{ .type = DSO_BINARY_TYPE__DEBUGLINK },
	{ .type = DSO_BINARY_TYPE__BUILDID_DEBUGINFO },
	{ .type = DSO_BINARY_TYPE__FEDORA_DEBUGINFO },
	{ .type = DSO_BINARY_TYPE__UBUNTU_DEBUGINFO },
	{ .type = DSO_BINARY_TYPE__MIXEDUP_UBUNTU_DEBUGINFO },
	{ .type = DSO_BINARY_TYPE__OPENEMBEDDED_DEBUGINFO },
	{ .type = DSO_BINARY_TYPE__BUILD_ID_CACHE_DEBUGINFO, .is_cache = true },
	{ .type = DSO_BINARY_TYPE__BUILD_ID_CACHE, .is_binary = true, .is_cache = true },
};

static bool dso__owns_file_in(struct dso *dso, enum dso_binary_type type, const char *path)
{
	struct build_id bid = { .size = 0, };

	/* Opening a device that the process had mapped may block. */
	if (!is_regular_file(path))
		return false;
	if (!dso__has_build_id(dso) || (dso__kernel(dso) && symbol_conf.ignore_vmlinux_buildid))
		return true;
	if (build_id__is_made_up(dso__bid(dso)))
		return dso__vouches_for(dso, type, path);

	return filename__read_build_id(path, &bid) > 0 && dso__build_id_equal(dso, &bid);
}

bool dso__owns_file(struct dso *dso, const char *path)
{
	return dso__owns_file_in(dso, DSO_BINARY_TYPE__SYSTEM_PATH_DSO, path);
}

static bool dso__search_place(struct dso *dso, const struct place *place, dso_file_cb cb, void *arg)
{
	struct nsinfo *nsi = place->is_cache ? NULL : dso__nsinfo(dso);
	char path[PATH_MAX], *in_chroot = NULL;
	struct nscookie nsc;
	bool done = false;

	nsinfo__mountns_enter(nsi, &nsc);
	if (dso__read_binary_type_filename(dso, place->type, "", path, sizeof(path)))
		goto out;

	done = dso__owns_file_in(dso, place->type, path) && cb(path, arg);
	if (!done && nsi)
		in_chroot = dso__filename_with_chroot(dso, path);
	if (in_chroot)
		done = dso__owns_file_in(dso, place->type, in_chroot) && cb(in_chroot, arg);
	free(in_chroot);
out:
	nsinfo__mountns_exit(&nsc);
	return done;
}

bool dso__search_files(struct dso *dso, enum dso_files which, dso_file_cb cb, void *arg)
{
	const char *held = dso__held_path(dso);

	if (which != DSO_FILES__DEBUG && held && dso__owns_file(dso, held) && cb(held, arg))
		return true;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		enum dso_files kind = places[i].is_binary ? DSO_FILES__BINARY : DSO_FILES__DEBUG;

		if (which != DSO_FILES__ALL && which != kind)
			continue;
		if (dso__search_place(dso, &places[i], cb, arg))
			return true;
	}
	return false;
}

bool dso__search_debug_files_in(struct dso *dso, const char *root, dso_file_cb cb, void *arg)
{
	const char *symfs = symbol_conf.symfs;
	char path[PATH_MAX];
	bool done = false;

	/* An absolute link leads out of @root, and only a build ID shows whose file that is. */
	if (!dso__has_build_id(dso) || build_id__is_made_up(dso__bid(dso)))
		return false;

	symbol_conf.symfs = root;
	for (size_t i = 0; !done && i < ARRAY_SIZE(places); i++) {
		if (places[i].is_binary || places[i].is_cache ||
		    dso__read_binary_type_filename(dso, places[i].type, "", path, sizeof(path)))
			continue;

		done = dso__owns_file_in(dso, places[i].type, path) && cb(path, arg);
	}
	symbol_conf.symfs = symfs;
	return done;
}
