// SPDX-License-Identifier: GPL-2.0
#include "jit/jitdump-read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/string.h>
#include <linux/zalloc.h>

#include "jit/jitdump-file.h"
#include "jit/perf-map.h"

static int load_code(struct perf_map *map, const struct jr_code_load *load,
		     const struct jr_code_unwinding_info *unwind, u64 time)
{
	struct jit_code code = {
		.start = load->code_addr,
		.size = load->code_size,
		.name = (const char *)(load + 1),
		.since = time,
	};

	/* The data is an .eh_frame and then its .eh_frame_hdr. */
	if (unwind && unwind->p.total_size >= sizeof(*unwind) &&
	    unwind->unwinding_size <= unwind->p.total_size - sizeof(*unwind) &&
	    unwind->unwinding_size > unwind->eh_frame_hdr_size) {
		code.eh_frame = unwind->unwinding_data;
		code.eh_frame_size = unwind->unwinding_size - unwind->eh_frame_hdr_size;
	}
	return perf_map__add(map, &code);
}

static int move_code(struct perf_map *map, const struct jr_code_move *move, u64 time)
{
	const struct jit_code *old = perf_map__find(map, move->old_code_addr);
	struct jit_code code;

	if (!old || old->start != move->old_code_addr)
		return 0;

	code = *old;
	code.start = move->new_code_addr;
	code.since = time;
	code.until = 0;
	return perf_map__add(map, &code);
}

int jitdump__read(struct perf_map *map, FILE *in, off_t *pos)
{
	struct jr_code_unwinding_info *unwind = NULL;
	struct jitdump_file file;
	union jr_entry *record;
	int err = jitdump_file__init(&file, in);

	if (err)
		return err == -ENODATA ? 0 : err;
	if (file.header.version > JITHEADER_VERSION)
		return -EINVAL;
	if (*pos && fseeko(in, *pos, SEEK_SET))
		return 0;

	while (!err && (record = jitdump_file__next(&file)) != NULL) {
		/* Those count cycles, which only a recording of Intel PT can turn into time. */
		u64 time = file.header.flags & JITDUMP_FLAGS_ARCH_TIMESTAMP ?
			   0 : record->prefix.timestamp;

		switch (record->prefix.id) {
		case JIT_CODE_UNWINDING_INFO:
			/* It describes the function that is loaded next. */
			zfree(&unwind);
			/* We unwind only in our own byte order. */
			if (!file.needs_swap)
				unwind = memdup(record, record->prefix.total_size);
			break;
		case JIT_CODE_LOAD:
			err = load_code(map, &record->load, unwind, time);
			zfree(&unwind);
			break;
		case JIT_CODE_MOVE:
			err = move_code(map, &record->move, time);
			break;
		default:
			break;
		}
		/* A later call must read a table again if its function is yet to come. */
		if (!unwind)
			*pos = ftello(in);
	}
	free(unwind);
	jitdump_file__exit(&file);
	return err;
}
