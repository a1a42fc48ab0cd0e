// SPDX-License-Identifier: GPL-2.0
#include "jit/dso-jit.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "binaries/cache.h"
#include "blake2s.h"
#include "build-id.h"
#include "debug.h"
#include "dso.h"
#include "evsel.h"
#include "jit/generated.h"
#include "jit/history.h"
#include "jit/jitdump-read.h"
#include "jit/perf-map.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "namespaces.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "util.h"
#include "warn-once.h"

#define MAP_FORMAT "/tmp/perf-%d.map"

/* How many generations of forks names are inherited through. */
#define MAX_ANCESTORS 16

/*
 * A file of the process. If that is in another namespace we hold on to the
 * directory, as there is no way to reach it once the process has exited.
 */
struct jit_file {
	int dir;
	char *name;
	/* The file itself, if it is held in case it is removed. */
	FILE *held;
};

struct dso_jit {
	struct jit_file map;
	struct jit_file dump;
	/* The machine holds the reference. */
	struct dso *parent;
	/* Whether the process mapped code of its own, rather than only inheriting it. */
	bool mapped;
	unsigned int nr_reused;
	/* Children that run its code, as it was when they were forked. */
	unsigned int nr_heirs;
	/* The functions that others have replaced, once its symbols are loaded. */
	struct jit_history *history;
	/* The dump as far as dump_pos, for unwinding. */
	struct perf_map code;
	off_t dump_pos;
};

static struct dso_jit *dso__jit(struct dso *dso)
{
	return RC_CHK_ACCESS(dso)->jit;
}

static void jit_file__exit(struct jit_file *file)
{
	if (file->name && file->dir != AT_FDCWD)
		close(file->dir);
	zfree(&file->name);
	if (file->held)
		fclose(file->held);
	file->held = NULL;
}

/* Do paths mean something else to the process of @nsi than to us? */
static bool has_other_root(struct nsinfo *nsi)
{
	char *root;

	if (nsinfo__need_setns(nsi))
		return true;

	root = filename_with_chroot(nsinfo__pid(nsi), "");
	if (!root)
		return false;
	free(root);
	return true;
}

/* Name the file that the process of @nsi knows as @path. */
static void jit_file__init(struct jit_file *file, struct nsinfo *nsi, const char *path)
{
	const char *base = perf_basename(path);
	char dir[PATH_MAX];
	int fd = -1;

	jit_file__exit(file);
	file->dir = AT_FDCWD;
	if (nsi && has_other_root(nsi)) {
		int len = base - path - 1;

		/* A link would be followed from our root, and not from the process's. */
		scnprintf(dir, sizeof(dir), "/proc/%d/root%.*s", nsinfo__pid(nsi), len, path);
		fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC | (len ? O_NOFOLLOW : 0));
		/* What we have at that path is not the process's. */
		if (fd < 0)
			return;
		file->dir = fd;
	}
	file->name = strdup(fd < 0 ? path : base);
	if (!file->name && fd >= 0)
		close(fd);
}

/* Anybody can leave a FIFO in /tmp, on which we must not hang. */
static FILE *open_regular_at(int dir, const char *name)
{
	int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC | (dir == AT_FDCWD ? 0 : O_NOFOLLOW);
	int fd = name ? openat(dir, name, flags) : -1;
	FILE *file = NULL;
	struct stat st;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		file = fdopen(fd, "r");
	if (!file)
		close(fd);
	return file;
}

static FILE *jit_file__open(const struct jit_file *file)
{
	FILE *opened = open_regular_at(file->dir, file->name);
	char path[32];

	if (opened || !file->held)
		return opened;

	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(file->held));
	return open_regular_at(AT_FDCWD, path);
}

static FILE *open_map(struct dso *dso)
{
	struct dso_jit *jit = dso__jit(dso);

	/* Tools outside a container may write the map under the pid that we see. */
	return (jit ? jit_file__open(&jit->map) : NULL) ?:
	       open_regular_at(AT_FDCWD, dso__long_name(dso));
}

static FILE *open_dump(struct dso *dso)
{
	struct dso_jit *jit = dso__jit(dso);

	return jit ? jit_file__open(&jit->dump) : NULL;
}

static bool has_own_files(struct dso *dso)
{
	FILE *file = open_map(dso) ?: open_dump(dso);

	if (!file)
		return false;
	fclose(file);
	return true;
}

static void jit_file__init_map(struct jit_file *file, struct nsinfo *nsi)
{
	char path[32];

	scnprintf(path, sizeof(path), MAP_FORMAT, nsinfo__nstgid(nsi));
	jit_file__init(file, nsi, path);
}

static struct dso_jit *dso__findnew_jit(struct dso *dso, struct thread *thread)
{
	struct nsinfo *nsi = thread__nsinfo(thread);
	struct dso_jit *jit = dso__jit(dso);

	if (jit)
		return jit;

	jit = zalloc(sizeof(*jit));
	if (jit && nsi)
		jit_file__init_map(&jit->map, nsi);
	RC_CHK_ACCESS(dso)->jit = jit;
	return jit;
}

void dso__free_jit(struct dso *dso)
{
	struct dso_jit *jit = dso__jit(dso);

	if (!jit)
		return;

	jit_file__exit(&jit->map);
	jit_file__exit(&jit->dump);
	perf_map__exit(&jit->code);
	jit_history__delete(jit->history);
	zfree(&RC_CHK_ACCESS(dso)->jit);
}

struct dso *machine__find_jit_dso(struct machine *machine, pid_t pid)
{
	char name[32];

	scnprintf(name, sizeof(name), MAP_FORMAT, pid);
	return dsos__find(&machine->dsos, name, /*cmp_short=*/false);
}

void machine__hold_jit_files(struct machine *machine, pid_t pid)
{
	struct dso *dso = machine__find_jit_dso(machine, pid);
	struct dso_jit *jit = dso ? dso__jit(dso) : NULL;

	if (jit && !jit->map.held && jit->map.dir == AT_FDCWD) {
		/* The process may have entered its container since we first met it. */
		struct nsinfo *nsi = nsinfo__new(pid);

		if (nsi && has_other_root(nsi))
			jit_file__init_map(&jit->map, nsi);
		nsinfo__put(nsi);
	}
	if (jit && !jit->map.held)
		jit->map.held = jit_file__open(&jit->map);
	if (jit && !jit->dump.held)
		jit->dump.held = jit_file__open(&jit->dump);
	dso__put(dso);
}

static struct dso *thread__findnew_jit_dso(struct thread *thread)
{
	struct dso *dso;
	char name[32];

	scnprintf(name, sizeof(name), MAP_FORMAT, thread__pid(thread));
	dso = machine__findnew_dso(maps__machine(thread__maps(thread)), name);
	if (dso && !dso__findnew_jit(dso, thread))
		dso__zput(dso);
	return dso;
}

static bool map__is_jit(struct map *map)
{
	return (map__prot(map) & PROT_EXEC) && map__dso(map) && dso__jit(map__dso(map));
}

static int find_jit_dso(struct map *map, void *result)
{
	if (!map__is_jit(map))
		return 0;

	*(struct dso **)result = map__dso(map);
	return 1;
}

/* A child may generate code in memory that it inherited, under its own pid. */
static int adopt_map(struct map *map, void *dso)
{
	struct dso *old = map__dso(map);

	if (map__is_jit(map)) {
		map__set_dso(map, dso__get(dso));
		dso__put(old);
	}
	return 0;
}

static bool is_jitdump_name(const char *path)
{
	const char *base = perf_basename(path);
	size_t digits;

	if (path[0] != '/' || !strstarts(base, "jit-"))
		return false;

	base += strlen("jit-");
	digits = strspn(base, "0123456789");
	return digits && !strcmp(base + digits, ".dump");
}

void thread__jit_mmap(struct thread *thread, struct map *map)
{
	const char *name = dso__long_name(map__dso(map));
	struct dso_jit *jit;
	struct dso *dso;

	if (dso__is_perf_map(map__dso(map))) {
		jit = dso__findnew_jit(map__dso(map), thread);
		if (jit)
			jit->mapped = true;
		return;
	}

	/* A runtime maps its dump only so that we learn the path. */
	dso = is_jitdump_name(name) ? thread__findnew_jit_dso(thread) : NULL;
	if (!dso)
		return;

	jit = dso__jit(dso);
	jit_file__init(&jit->dump, thread__nsinfo(thread), name);
	jit->dump_pos = 0;
	maps__for_each_map(thread__maps(thread), adopt_map, dso);
	dso__put(dso);
}

void thread__jit_fork(struct thread *thread)
{
	struct dso *dso, *parent = NULL;

	maps__for_each_map(thread__maps(thread), find_jit_dso, &parent);
	dso = parent ? thread__findnew_jit_dso(thread) : NULL;
	if (!dso)
		return;

	if (!RC_CHK_EQUAL(dso, parent)) {
		dso__jit(dso)->parent = parent;
		dso__jit(parent)->nr_heirs++;
	}
	/* If the parent's names were saved, then so were any that the child had. */
	if (dso__has_build_id(dso) || (!dso__has_build_id(parent) && has_own_files(dso)))
		maps__for_each_map(thread__maps(thread), adopt_map, dso);
	dso__put(dso);
}

void thread__jit_exec(struct thread *thread)
{
	struct dso *dso = machine__find_jit_dso(maps__machine(thread__maps(thread)),
						thread__pid(thread));

	if (dso && dso__jit(dso) && dso__jit(dso)->parent) {
		dso__jit(dso__jit(dso)->parent)->nr_heirs--;
		dso__jit(dso)->parent = NULL;
	}
	dso__put(dso);
}

/* Lay the names in @file, which this closes, over @names. */
static int add_file(struct perf_map *names, struct dso *dso, FILE *file, bool is_dump)
{
	struct perf_map map = {};
	off_t pos = 0;
	int err;

	if (!file)
		return 0;

	err = is_dump ? jitdump__read(&map, file, &pos) : perf_map__read(&map, file);
	fclose(file);
	if (err == -EINVAL) {
		const char *name = dso__jit(dso)->dump.name;

		pr_warning_once_for(name, "%s is not a jitdump file that perf can read.\n", name);
		err = 0;
	}
	if (map.nr_bad_lines) {
		pr_warning_once_for(dso__long_name(dso),
				    "%s: skipped %u lines that are not 'START SIZE name' in hexadecimal.\n",
				    dso__long_name(dso), map.nr_bad_lines);
	}

	err = err ?: perf_map__overlay(names, &map);
	perf_map__exit(&map);
	return err;
}

/* Return @names as text, which the caller frees, and its hash. */
static char *names__text(const struct perf_map *names, size_t *size, struct build_id *bid)
{
	struct blake2s_ctx hash;
	char *text = NULL;
	FILE *file = open_memstream(&text, size);

	if (!file)
		return NULL;

	perf_map__write(names, file);
	if (fclose(file)) {
		free(text);
		return NULL;
	}

	bid->size = BUILD_ID_SIZE;
	blake2s_init(&hash, bid->size);
	blake2s_update(&hash, (u8 *)text, *size);
	blake2s_final(&hash, bid->data);
	return text;
}

/* Empty @names unless they are the ones that were saved for @dso. */
static bool keep_if_saved(struct perf_map *names, struct dso *dso)
{
	struct build_id bid = { .size = 0, };
	size_t size;

	free(names__text(names, &size, &bid));
	/* Names may have been saved without their past. */
	if (!dso__build_id_equal(dso, &bid) && names->nr_past) {
		names->nr_past = 0;
		free(names__text(names, &size, &bid));
	}
	if (dso__build_id_equal(dso, &bid))
		return true;

	perf_map__exit(names);
	return false;
}

/* Fill the empty map @names. */
static int read_names(struct perf_map *names, struct dso *dso, int depth)
{
	struct dso_jit *jit = dso__jit(dso);
	char path[PATH_MAX];
	int err = 0;

	if (dso__build_id_filename(dso, path, sizeof(path), /*is_debug=*/false)) {
		err = add_file(names, dso, open_regular_at(AT_FDCWD, path), /*is_dump=*/false);
		if (err || keep_if_saved(names, dso))
			return err;
	}

	if (jit && jit->parent && depth < MAX_ANCESTORS)
		err = read_names(names, jit->parent, depth + 1);
	/* The times at which the parent replaced code say nothing of the child's copy. */
	names->nr_past = 0;
	err = err ?: add_file(names, dso, open_map(dso), /*is_dump=*/false);
	err = err ?: add_file(names, dso, open_dump(dso), /*is_dump=*/true);

	if (!err && dso__has_build_id(dso) && !keep_if_saved(names, dso) && !depth) {
		pr_warning_once_for(dso__long_name(dso),
				    "%s is gone or has changed, and the build-id cache has no copy.\n"
				    "'perf archive' carries the names over from where they were saved.\n",
				    dso__long_name(dso));
	}
	return err;
}

struct add_symbol_args {
	struct dso *dso;
	int nr;
};

static int add_symbol(u64 start, u64 size, const char *name, void *_args)
{
	struct symbol *sym = symbol__new(start, size, STB_GLOBAL, STT_FUNC, name);
	struct add_symbol_args *args = _args;

	if (!sym)
		return -ENOMEM;

	symbols__insert(dso__symbols(args->dso), sym);
	args->nr++;
	return 0;
}

int dso__load_jit_symbols(struct dso *dso)
{
	struct add_symbol_args args = { .dso = dso };
	struct perf_map names = {};
	int err = read_names(&names, dso, 0) ?: perf_map__for_each(&names, add_symbol, &args);

	if (dso__jit(dso))
		dso__jit(dso)->nr_reused = names.nr_reused;
	if (dso__jit(dso) && !dso__jit(dso)->history)
		dso__jit(dso)->history = jit_history__new(&names);
	perf_map__exit(&names);
	if (err)
		return err;
	return args.nr ?: -ENOENT;
}

void machine__set_jit_time(struct machine *machine, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = sample->evsel ? &sample->evsel->core.attr : NULL;
	bool is_monotonic = attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC &&
			    (attr->sample_type & PERF_SAMPLE_TIME);

	machine->jit_time = is_monotonic ? sample->time : 0;
}

struct symbol *machine__past_jit_symbol(struct machine *machine, struct map *map, u64 addr)
{
	struct dso_jit *jit = machine->jit_time ? dso__jit(map__dso(map)) : NULL;

	if (!jit || !jit->history)
		return NULL;
	return jit_history__find(jit->history, addr, machine->jit_time);
}

unsigned int dso__jit_nr_reused(struct dso *dso, bool *has_times)
{
	struct perf_map names = {};
	unsigned int nr;

	*has_times = dso__jit(dso) && dso__jit(dso)->history && !dso__jit(dso)->nr_heirs;
	if (!dso__jit(dso))
		return 0;
	if (dso__loaded(dso))
		return dso__jit(dso)->nr_reused;
	if (!dso__jit(dso)->mapped && !dso__has_build_id(dso) && !has_own_files(dso))
		return 0;

	read_names(&names, dso, 0);
	nr = names.nr_reused;
	*has_times = names.nr_past && !dso__jit(dso)->nr_heirs;
	perf_map__exit(&names);
	return nr;
}

const struct jit_code *dso__find_jit_code(struct dso *dso, u64 addr)
{
	const struct jit_code *code = NULL;

	for (int depth = 0; !code && dso && dso__jit(dso) && depth <= MAX_ANCESTORS; depth++) {
		struct dso_jit *jit = dso__jit(dso);
		/* The process may be running yet, and have written more. */
		FILE *file = open_dump(dso);

		if (file) {
			jitdump__read(&jit->code, file, &jit->dump_pos);
			fclose(file);
		}
		code = perf_map__find(&jit->code, addr);
		dso = jit->parent;
	}
	return code;
}

static int cache_text(struct dso *dso, const struct build_id *bid, const char *text, size_t size)
{
	FILE *file = tmpfile();
	int err;

	if (!file)
		return -errno;

	if (writen(fileno(file), text, size) < 0)
		err = -errno;
	else
		err = build_id_cache__store(bid, dso__long_name(dso), fileno(file),
					    /*is_debug=*/false);
	fclose(file);
	return err;
}

int dso__save_jit_names(struct dso *dso)
{
	struct perf_map names = {};
	struct build_id bid;
	char *text = NULL;
	size_t size;
	int err;

	if (!dso__jit(dso) || dso__has_build_id(dso) ||
	    (!dso__jit(dso)->mapped && !has_own_files(dso)))
		return 0;

	/* With no names, leave the way open for a map that is written later, as by jcmd. */
	err = read_names(&names, dso, 0);
	if (err || RB_EMPTY_ROOT(&names.ranges))
		goto out;

	text = names__text(&names, &size, &bid);
	err = text ? cache_text(dso, &bid, text, size) : -ENOMEM;
	if (err)
		goto out;

	dso__set_build_id(dso, &bid);
	dso__set_hit(dso);
	err = 1;
out:
	free(text);
	perf_map__exit(&names);
	return err;
}
