/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_JIT_GENERATED_H
#define __PERF_JIT_GENERATED_H

#include <stdbool.h>

struct dso;

/**
 * dso__is_generated() - Was this user space code made at run time?
 * @dso: Any dso, or NULL.
 *
 * Such code was never loaded from a binary, so none can be missing. It lies in
 * anonymous memory, in a memfd that holds no program, or in the files that
 * 'perf inject --jit' writes to stand in for it.
 */
bool dso__is_generated(const struct dso *dso);

/**
 * dso__is_perf_map() - Is this the generated code that /tmp/perf-PID.map names?
 * @dso: Any dso.
 */
bool dso__is_perf_map(const struct dso *dso);

#endif /* __PERF_JIT_GENERATED_H */
