/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_MOVED_TEXT_H
#define __PERF_BINARIES_MOVED_TEXT_H

#include <linux/compiler.h>

struct map;
struct maps;

/**
 * maps__undo_moved_text() - See a file's code in the memory that it was copied to.
 * @maps: Those of a process.
 * @map: A new map of that process, not yet inserted. The reference is taken over.
 *
 * To get huge pages, a program maps anonymous memory over its own text and
 * copies the text in. That is still the file's code, and not generated code.
 *
 * Return: The map to insert: @map, or one of the file that it stands in for.
 */
#ifdef HAVE_LIBELF_SUPPORT
struct map *maps__undo_moved_text(struct maps *maps, struct map *map);
#else
static inline struct map *maps__undo_moved_text(struct maps *maps __maybe_unused, struct map *map)
{
	return map;
}
#endif

#endif /* __PERF_BINARIES_MOVED_TEXT_H */
