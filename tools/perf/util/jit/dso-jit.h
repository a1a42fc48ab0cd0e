/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_JIT_DSO_JIT_H
#define __PERF_JIT_DSO_JIT_H

/*
 * The anonymous code of a process belongs to one dso, "/tmp/perf-PID.map". Its
 * names come from the process that it was forked from, then its map file, then
 * its jitdump, and the later of these wins.
 *
 * A build id on such a dso is a hash of the names. They then come from the
 * build-id cache, and the files count only if they still give the same hash.
 */

#include <sys/types.h>

#include <linux/types.h>

struct dso;
struct jit_code;
struct machine;
struct map;
struct perf_sample;
struct symbol;
struct thread;

/* A reference to the dso of the process @pid, or NULL. */
struct dso *machine__find_jit_dso(struct machine *machine, pid_t pid);

/* Open what files the live process @pid has written so far, to have them if they are removed. */
void machine__hold_jit_files(struct machine *machine, pid_t pid);

/* Tell us of a new map in @thread, which may be generated code or a jitdump. */
void thread__jit_mmap(struct thread *thread, struct map *map);
/* Tell us of a new process, once it has its parent's maps. */
void thread__jit_fork(struct thread *thread);
/* Tell us that @thread no longer runs its parent's code. */
void thread__jit_exec(struct thread *thread);

/**
 * dso__load_jit_symbols() - Turn the names of generated code into symbols.
 * @dso: The dso, whose lock the caller holds.
 *
 * Return: The number of symbols, or a negative errno.
 */
int dso__load_jit_symbols(struct dso *dso);

/* Have generated code named as it was at @sample, if that has the clock of a jitdump. */
void machine__set_jit_time(struct machine *machine, const struct perf_sample *sample);

/* The function that was then at @addr of the loaded @map, if it has since been replaced. */
struct symbol *machine__past_jit_symbol(struct machine *machine, struct map *map, u64 addr);

/**
 * dso__jit_nr_reused() - Count the functions that replaced others at their address.
 * @dso: Any dso. Only generated code gives more than 0.
 * @has_times: Set if a jitdump tells when they did, and no child has kept the old ones.
 *
 * Without those times, or without their clock in the samples, earlier samples at
 * those addresses are shown under the later name.
 */
unsigned int dso__jit_nr_reused(struct dso *dso, bool *has_times);

/**
 * dso__find_jit_code() - Find the jitdump's record of a function, with its unwind table.
 * @dso: Any dso.
 * @addr: An address in the function.
 *
 * The caller serialises calls. The result lives as long as @dso does.
 *
 * Return: The function, or NULL.
 */
const struct jit_code *dso__find_jit_code(struct dso *dso, u64 addr);

/**
 * dso__save_jit_names() - Keep the names of generated code in the build-id cache.
 * @dso: Any dso. If it has names and no build id yet, it gets one, and is marked hit.
 *
 * Return: 1 if @dso got a build id, 0 if there was nothing to do, or a negative errno.
 */
int dso__save_jit_names(struct dso *dso);

void dso__free_jit(struct dso *dso);

#endif /* __PERF_JIT_DSO_JIT_H */
