/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DATA_PROBE_H
#define __PERF_DATA_PROBE_H

struct perf_data;

/**
 * perf_data__probe() - Refuse a file that cannot be a recording, saying why.
 * @data: open for reading. A pipe cannot be looked into, and always passes.
 *
 * Return: 0, or -EINVAL after one line that names the file and the cause.
 */
int perf_data__probe(struct perf_data *data);

#endif /* __PERF_DATA_PROBE_H */
