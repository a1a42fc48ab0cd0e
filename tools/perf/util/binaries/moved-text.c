// SPDX-License-Identifier: GPL-2.0
/*
 * A recording has no munmap events. So anonymous code at the address of a library
 * may also be a JIT's, placed there after a dlclose(). Only a file that is never
 * unloaded rules that out: the program, and the libraries that it is linked with.
 */
#include "binaries/moved-text.h"

#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "dso.h"
#include "dso-image.h"
#include "jit/generated.h"
#include "map.h"
#include "maps.h"
#include "util.h"

/* The smallest page of any architecture, and the usual huge page. */
#define PAGE_BYTES	SZ_4K
#define HUGE_PAGE_BYTES	SZ_2M

/* Step through the entries of the dynamic section that have @tag. *@pos starts at 0. */
static bool next_dynamic(const struct dso_image *image, s64 tag, int *pos, GElf_Dyn *dyn)
{
	Elf_Data *data = elf_getdata(dso_image__section(image, ".dynamic"), NULL);

	while (gelf_getdyn(data, (*pos)++, dyn)) {
		if (dyn->d_tag == tag)
			return true;
	}
	return false;
}

static const char *next_dynamic_name(const struct dso_image *image, s64 tag, int *pos)
{
	size_t strings = elf_ndxscn(dso_image__section(image, ".dynstr"));
	GElf_Dyn dyn;

	if (!next_dynamic(image, tag, pos, &dyn))
		return NULL;
	return elf_strptr(image->elf, strings, dyn.d_un.d_val);
}

/* dlopen() refuses both kinds of program. */
static bool dso_image__is_program(const struct dso_image *image)
{
	GElf_Ehdr ehdr;
	GElf_Dyn flags;
	int pos = 0;

	if (gelf_getehdr(image->elf, &ehdr) && ehdr.e_type == ET_EXEC)
		return true;
	return next_dynamic(image, DT_FLAGS_1, &pos, &flags) && (flags.d_un.d_val & DF_1_PIE);
}

static bool map__is_anonymous(struct map *map)
{
	return map__mapping_type(map) != MAPPING_TYPE__DSO || dso__is_generated(map__dso(map));
}

static bool map__is_file_code(struct map *map)
{
	return map && (map__prot(map) & PROT_EXEC) && map__dso(map) && !map__is_anonymous(map);
}

/* Returns 1 if @map is of a program that needs the library @soname. */
static int is_linked_with(struct map *map, void *soname)
{
	struct dso_image *image;
	const char *needed;
	int pos = 0, found = 0;

	/* Not dso__image(), which would make every library count as sampled. */
	image = map__is_file_code(map) ? dso__debug_image(map__dso(map), ".dynamic") : NULL;
	if (image && dso_image__is_program(image)) {
		while (!found && (needed = next_dynamic_name(image, DT_NEEDED, &pos)) != NULL)
			found = !strcmp(perf_basename(needed), soname);
	}
	dso_image__delete(image);
	return found;
}

static bool is_never_unloaded(struct maps *maps, struct map *map, const struct dso_image *image)
{
	const char *soname;
	int pos = 0;

	if (dso_image__is_program(image))
		return true;

	soname = next_dynamic_name(image, DT_SONAME, &pos) ?: dso__short_name(map__dso(map));
	return maps__for_each_map(maps, is_linked_with, (void *)soname) > 0;
}

/* The end of the pages of the executable segment that holds the file offset @offset; or 0. */
static u64 text_end(const struct dso_image *image, u64 offset)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
		u64 start = round_down(phdr.p_offset, PAGE_BYTES);
		u64 end = round_up(phdr.p_offset + phdr.p_filesz, PAGE_BYTES);

		if (phdr.p_type == PT_LOAD && (phdr.p_flags & PF_X) &&
		    offset >= start && offset < end)
			return end;
	}
	return 0;
}

/* If @copy lies over the text that @file maps a part of, where does that end? Else 0. */
static u64 covered_text_end(struct maps *maps, struct map *file, struct map *copy)
{
	const struct dso_image *image;
	u64 end;

	image = dso__image(map__dso(file));
	end = image ? text_end(image, map__dso_map_ip(file, map__start(copy))) : 0;
	if (!end)
		return 0;

	/* From an offset to an address. The last huge page may be filled only in part. */
	end = map__dso_unmap_ip(file, end);
	if (map__end(copy) > round_up(end, HUGE_PAGE_BYTES) ||
	    !is_never_unloaded(maps, file, image))
		return 0;
	return min(end, map__end(copy));
}

/* Make @file start at @start, with its addresses meaning what they did. */
static void map__move_start(struct map *file, u64 start)
{
	map__set_pgoff(file, map__dso_map_ip(file, start));
	map__set_start(file, start);
}

/* A process that moved its text before we came has the copy beside what is left of the file. */
static void extend_over_copy_before(struct maps *maps, struct map *file)
{
	struct map *copy = maps__find(maps, map__start(file) - 1);

	if (copy && (map__prot(copy) & PROT_EXEC) && map__is_anonymous(copy) &&
	    covered_text_end(maps, file, copy))
		map__move_start(file, map__start(copy));
	map__put(copy);
}

struct map *maps__undo_moved_text(struct maps *maps, struct map *map)
{
	struct map *file, *restored = NULL;
	u64 start = map__start(map), end = 0;

	if (!map__is_anonymous(map)) {
		if (map__is_file_code(map))
			extend_over_copy_before(maps, map);
		return map;
	}

	/* The file is under the copy or, as above, beside it. */
	file = maps__find(maps, start);
	if (!file && (map__prot(map) & PROT_EXEC))
		file = maps__find(maps, start - 1);

	if (map__is_file_code(file))
		end = covered_text_end(maps, file, map);
	if (end)
		restored = map__clone(file);
	if (restored) {
		map__move_start(restored, start);
		map__set_end(restored, end);
		map__put(map);
	}
	map__put(file);
	return restored ?: map;
}
