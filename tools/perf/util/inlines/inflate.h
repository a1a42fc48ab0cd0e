/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINES_INFLATE_H
#define __PERF_INLINES_INFLATE_H

#include <libelf.h>
#include <linux/compiler.h>

#ifdef HAVE_LIBDEFLATE_SUPPORT
/**
 * elf__inflate_dwarf - Inflate a file's debug sections, before libdw does it with zlib.
 * @elf: The file. Only its copy in memory is changed.
 *
 * A section that is compressed in another way, or damaged, is left to libdw.
 *
 * Return: The memory that the sections are now in, to be freed after @elf; or NULL.
 */
void *elf__inflate_dwarf(struct Elf *elf);
#else
static inline void *elf__inflate_dwarf(struct Elf *elf __maybe_unused)
{
	return NULL;
}
#endif

#endif /* __PERF_INLINES_INFLATE_H */
