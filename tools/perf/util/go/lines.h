/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_GO_LINES_H
#define __PERF_GO_LINES_H

/* Lines and inlined calls for Go code without DWARF, in the form that DWARF gives them. */

#include "go/table.h"
#include "inlines/dwarf-inlines.h"

struct dso;

/* Fill @table, which lives as long as @dso does. It stays empty if there is no Go code. */
void dso__read_go_table(struct dso *dso, struct go_table *table);

/* These are like dwarf_inlines__line() and dwarf_inlines__walk(). */
int go_table__line(const struct go_table *table, u64 addr, const char **file, unsigned int *line);
int go_table__walk(const struct go_table *table, u64 addr, dwarf_inline_frame_cb cb, void *arg);

#endif /* __PERF_GO_LINES_H */
