/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DATA_REWRITE_PREAMBLE_H
#define __PERF_DATA_REWRITE_PREAMBLE_H

/*
 * A file that takes over in the middle of a recording must start with the records
 * that still hold: names, mappings and the like. They are taken from the stream, since
 * /proc is later than the stream and does not say which processes are recorded.
 */

struct data_writer;
struct machine;
struct perf_sample;
struct preamble;
union perf_event;

struct preamble *preamble__new(void);
void preamble__delete(struct preamble *preamble);

/*
 * Takes each record before @machine does. @sample is NULL for those that are perf's own.
 * Returns 0 or -ENOMEM.
 */
int preamble__see(struct preamble *preamble, const union perf_event *event,
		  const struct perf_sample *sample, struct machine *machine);

/* Write what holds for the threads that @machine has now. Returns 0 or a negative errno. */
int preamble__write(struct preamble *preamble, struct machine *machine, struct data_writer *writer);

#endif /* __PERF_DATA_REWRITE_PREAMBLE_H */
