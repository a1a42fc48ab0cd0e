/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DATA_REWRITE_JIT_NAMES_H
#define __PERF_DATA_REWRITE_JIT_NAMES_H

#include <sys/types.h>

struct data_writer;
struct machine;

/**
 * data_writer__jit_names() - Make a recording keep the names of its generated code.
 * @writer: The recording, whose build ID table gets an entry for each process.
 * @machine: The host.
 * @pid: The process, or -1 for all.
 *
 * The names go to the build ID cache, once. Failing to save them is only a warning.
 *
 * Return: 0, or the error from @writer.
 */
int data_writer__jit_names(struct data_writer *writer, struct machine *machine, pid_t pid);

/* For a writer that has been restarted. Processes that live on will have their names saved anew. */
int data_writer__carry_jit_names(struct data_writer *writer, struct machine *machine);

#endif /* __PERF_DATA_REWRITE_JIT_NAMES_H */
