/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DSO_SEGMENTS_H
#define __PERF_DSO_SEGMENTS_H

#include <linux/types.h>

struct dso;

/* Note where a segment of code is loaded. The dso's text_offset must be set already. */
int dso__add_segment(struct dso *dso, u64 offset, u64 vaddr, u64 size);

/*
 * Convert between an offset in the file and the address that DWARF and objdump
 * use. The end of a segment counts as part of it, since a symbol may end there.
 */
u64 dso__offset_to_vaddr(const struct dso *dso, u64 offset);
u64 dso__vaddr_to_offset(const struct dso *dso, u64 vaddr);

#endif /* __PERF_DSO_SEGMENTS_H */
