// SPDX-License-Identifier: GPL-2.0
/* strip leaves .eh_frame, which has the start and the size of nearly every function. */
#include "binaries/name-functions.h"

#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "dso.h"
#include "dso-image.h"
#include "dso-segments.h"
#include "jit/generated.h"
#include "symbol.h"
#include "unwind-cfi/index.h"

/* The symbols of a user space dso go by their offset in the file. */
static bool to_offset(const struct dso_image *image, const struct cfi_range *range, u64 *offset)
{
	const u8 *code = dso_image__at(image, range->start, range->size);

	if (!code || !range->size)
		return false;

	*offset = code - image->bytes;
	return true;
}

static struct symbol *new_function(struct dso *dso, u64 addr, u64 start, u64 end)
{
	const char *file = dso__short_name(dso);
	/* A program keeps its names when it is upgraded under the running process. */
	const char *deleted = strstr(file, " (deleted)");
	char name[PATH_MAX];

	scnprintf(name, sizeof(name), "%.*s+%#" PRIx64,
		  deleted ? (int)(deleted - file) : (int)strlen(file), file, addr);
	return symbol__new(start, end - start, STB_LOCAL, STT_FUNC, name);
}

/*
 * perf stretches a symbol without a size, as assembly has them, up to the next.
 * In a stripped file, that takes in all the local functions on the way.
 */
static bool may_be_stretched(struct dso *dso, const struct symbol *sym, const struct symbol *next)
{
	return !dso__symsrc_filename(dso) && next && sym->end == next->start;
}

/* What loading symbols would have told the dso, had there been any. */
static void dso__take_layout(struct dso *dso, const struct dso_image *image)
{
	dso__set_adjust_symbols(dso, true);
	dso__set_is_64_bit(dso, image->bytes[EI_CLASS] == ELFCLASS64);
	for (unsigned int i = 0; i < image->nr_segments; i++) {
		const struct image_segment *seg = &image->segments[i];

		dso__add_segment(dso, seg->offset, seg->addr, seg->size);
	}
}

int dso__name_functions(struct dso *dso)
{
	/* The last symbol that starts at or before a function, and the one after it. */
	struct symbol *before = NULL, *after = dso__first_symbol(dso);
	const struct dso_image *image;
	struct cfi_range *ranges;
	size_t nr_ranges;
	int nr = 0;

	if (dso__kernel(dso) || dso__is_generated(dso))
		return 0;

	image = dso__image(dso);
	ranges = image ? dso_image__cfi_ranges(image, /*eh_frame=*/true, &nr_ranges) : NULL;
	if (!ranges)
		return 0;
	if (!after)
		dso__take_layout(dso, image);

	for (size_t i = 0; i < nr_ranges; i++) {
		struct symbol *sym;
		u64 start, end;

		if (!to_offset(image, &ranges[i], &start))
			continue;

		for (; after && after->start <= start; after = dso__next_symbol(after))
			before = after;
		if (before && before->end > start) {
			if (before->start == start || !may_be_stretched(dso, before, after))
				continue;
			before->end = start;
		}

		end = start + ranges[i].size;
		sym = new_function(dso, ranges[i].start, start,
				   after ? min(end, after->start) : end);
		if (!sym)
			break;

		dso__insert_symbol(dso, sym);
		before = sym;
		nr++;
	}
	dso__reset_find_symbol_cache(dso);
	free(ranges);
	return nr;
}
