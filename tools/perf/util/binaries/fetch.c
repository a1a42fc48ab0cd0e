// SPDX-License-Identifier: GPL-2.0
/* Get what is missing from debuginfod. */
#include "binaries/fetch.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binaries/cache.h"
#include "binaries/identity.h"
#include "binaries/search.h"
#include "debug.h"
#include "dso.h"
#include "session.h"
#include "symbol.h"
#include "symsrc.h"
#include "util.h"
#include "vdso.h"

/* See binaries__leave_fetching(). */
static bool *would_fetch;

void binaries__leave_fetching(bool *wanted)
{
	would_fetch = symbol_conf.use_debuginfod ? wanted : NULL;
	symbol_conf.use_debuginfod = false;
}

static bool dso__may_fetch(struct dso *dso)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	const char *name = dso__long_name(dso);

	if (!(symbol_conf.use_debuginfod || would_fetch) || !servers || !servers[0])
		return false;

	/* The IDs that perf gives to files and to generated code mean nothing to a server. */
	return !dso__kernel(dso) && !dso__is_vdso(dso) && dso__has_build_id(dso) &&
	       name[0] == '/' && !build_id__is_made_up(dso__bid(dso)) &&
	       !is_perf_pid_map_name(name);
}

/* A large file takes long enough to look like a hang. Return non-zero to cancel. */
static int on_progress(debuginfod_client *client, long done, long total __maybe_unused)
{
	const char *name = debuginfod_get_user_data(client);

	/* The URL is known once a server has begun to send. */
	if (name && done && debuginfod_get_url(client) && isatty(STDERR_FILENO)) {
		pr_info("Downloading from debuginfod for %s\n", name);
		debuginfod_set_user_data(client, NULL);
	}
	return session_done();
}

/* Returns a descriptor or a negative errno. */
static int download(struct dso *dso, bool is_debug)
{
	debuginfod_client *client = debuginfod_begin();
	const struct build_id *bid = dso__bid(dso);
	int fd;

	if (!client)
		return -ENOENT;

	debuginfod_set_user_data(client, (void *)dso__long_name(dso));
	debuginfod_set_progressfn(client, on_progress);
	if (is_debug)
		fd = debuginfod_find_debuginfo(client, bid->data, bid->size, /*path=*/NULL);
	else
		fd = debuginfod_find_executable(client, bid->data, bid->size, /*path=*/NULL);
	debuginfod_end(client);
	return fd;
}

static bool dso__fetch(struct dso *dso, bool is_debug)
{
	const char *name = dso__long_name(dso);
	int fd, err;

	if (would_fetch) {
		*would_fetch = true;
		return false;
	}

	pr_debug("Asking debuginfod for %s%s\n", is_debug ? "the debug file of " : "", name);
	fd = download(dso, is_debug);
	if (fd == -ENOENT)
		return false;
	if (fd < 0) {
		errno = -fd;
		pr_warning("Cannot get %s from debuginfod: %m\nNo more files are asked for.\n",
			   name);
		/* Each would wait for the same timeout. This stops libdw's requests too. */
		unsetenv(DEBUGINFOD_URLS_ENV_VAR);
		return false;
	}

	err = build_id_cache__store(dso__bid(dso), name, fd, is_debug);
	close(fd);
	if (err) {
		errno = -err;
		pr_warning_once("Cannot put debuginfod's files in %s: %m\n", buildid_dir);
	}
	return !err;
}

bool dso__fetch_binary(struct dso *dso)
{
	return dso__may_fetch(dso) && dso__fetch(dso, /*is_debug=*/false);
}

void dso__miss_debug_file(struct dso *dso)
{
	if (would_fetch && dso__may_fetch(dso))
		*would_fetch = true;
}

static bool is_any_file(const char *path __maybe_unused, void *arg __maybe_unused)
{
	return true;
}

static bool has_symtab(const char *path, void *dso)
{
	struct symsrc ss;
	bool found;

	if (symsrc__init(&ss, dso, path, DSO_BINARY_TYPE__SYSTEM_PATH_DSO))
		return false;

	found = symsrc__has_symtab(&ss);
	symsrc__destroy(&ss);
	return found;
}

void dso__fetch_symbols(struct dso *dso)
{
	/* Even with a debug file, only the binary tells where its code lies. */
	if (dso__may_fetch(dso) && !dso__search_files(dso, DSO_FILES__BINARY, is_any_file, NULL))
		dso__fetch(dso, /*is_debug=*/false);
	if (dso__may_fetch(dso) && !dso__search_files(dso, DSO_FILES__ALL, has_symtab, dso))
		dso__fetch(dso, /*is_debug=*/true);
}
