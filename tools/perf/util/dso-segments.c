// SPDX-License-Identifier: GPL-2.0
/* The executable segments of a dso that are not displaced as its .text is. */
#include "dso-segments.h"

#include <errno.h>
#include <stdlib.h>

#include "dso.h"

struct dso_segment {
	u64 offset;
	u64 vaddr;
	u64 size;
};

int dso__add_segment(struct dso *dso, u64 offset, u64 vaddr, u64 size)
{
	unsigned int nr = RC_CHK_ACCESS(dso)->nr_segments;
	struct dso_segment *segments;

	if (vaddr - offset == dso__text_offset(dso))
		return 0;

	segments = reallocarray(RC_CHK_ACCESS(dso)->segments, nr + 1, sizeof(*segments));
	if (!segments)
		return -ENOMEM;

	segments[nr] = (struct dso_segment){ offset, vaddr, size };
	RC_CHK_ACCESS(dso)->segments = segments;
	RC_CHK_ACCESS(dso)->nr_segments++;
	return 0;
}

u64 dso__offset_to_vaddr(const struct dso *dso, u64 offset)
{
	for (unsigned int i = RC_CHK_ACCESS(dso)->nr_segments; i--; ) {
		const struct dso_segment *seg = &RC_CHK_ACCESS(dso)->segments[i];

		if (offset - seg->offset <= seg->size)
			return offset - seg->offset + seg->vaddr;
	}
	return offset + dso__text_offset(dso);
}

u64 dso__vaddr_to_offset(const struct dso *dso, u64 vaddr)
{
	for (unsigned int i = RC_CHK_ACCESS(dso)->nr_segments; i--; ) {
		const struct dso_segment *seg = &RC_CHK_ACCESS(dso)->segments[i];

		if (vaddr - seg->vaddr <= seg->size)
			return vaddr - seg->vaddr + seg->offset;
	}
	return vaddr - dso__text_offset(dso);
}
