// SPDX-License-Identifier: GPL-2.0
#include "go/lines.h"

#include <errno.h>

#include "dso-image.h"
#include "dso.h"
#include "go/elf.h"

void dso__read_go_table(struct dso *dso, struct go_table *table)
{
	const struct dso_image *image = dso__kernel(dso) ? NULL : dso__image(dso);

	*table = (struct go_table){};
	if (image)
		go_table__read_elf(table, image->elf);
}

static unsigned int go_table__frames(const struct go_table *table, u64 addr,
				     struct go_frame frames[GO_FRAMES_MAX])
{
	struct go_func func;

	return go_table__find(table, addr, &func) ? go_func__frames(&func, addr, frames) : 0;
}

int go_table__line(const struct go_table *table, u64 addr, const char **file, unsigned int *line)
{
	struct go_frame frames[GO_FRAMES_MAX];

	if (!go_table__frames(table, addr, frames))
		return -ENOENT;

	*file = frames[0].file;
	*line = frames[0].line;
	return 0;
}

int go_table__walk(const struct go_table *table, u64 addr, dwarf_inline_frame_cb cb, void *arg)
{
	struct go_frame frames[GO_FRAMES_MAX];
	int nr = go_table__frames(table, addr, frames);
	int err = nr ? 0 : -ENOENT;

	for (int i = nr - 1; i >= 0 && !err; i--) {
		const struct dwarf_inline_frame frame = {
			.name = frames[i].name,
			.file = frames[i].file,
			.line = frames[i].line,
			.inlined = i != nr - 1,
		};

		err = cb(&frame, arg);
	}
	return err;
}
