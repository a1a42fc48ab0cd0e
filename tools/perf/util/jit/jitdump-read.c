// SPDX-License-Identifier: GPL-2.0
#include "jit/jitdump-read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/zalloc.h>

#include "jit/perf-map.h"
#include "jitdump.h"

/* A record holds a function's code. Anything larger is taken for damage. */
#define MAX_RECORD_SIZE (64 << 20)

static union jr_entry *read_record(FILE *file)
{
	struct jr_prefix prefix;
	union jr_entry *record;
	size_t rest;

	if (fread(&prefix, sizeof(prefix), 1, file) != 1 ||
	    prefix.total_size < sizeof(prefix) || prefix.total_size > MAX_RECORD_SIZE)
		return NULL;

	/* The slack makes the fields of a short record zero, and ends the name in any. */
	record = zalloc(sizeof(*record) + prefix.total_size);
	if (!record)
		return NULL;

	record->prefix = prefix;
	rest = prefix.total_size - sizeof(prefix);
	if (fread((char *)record + sizeof(prefix), 1, rest, file) != rest)
		zfree(&record);
	return record;
}

static int load_code(struct perf_map *map, const struct jr_code_load *load,
		     const struct jr_code_unwinding_info *unwind)
{
	struct jit_code code = {
		.start = load->code_addr,
		.size = load->code_size,
		.name = (const char *)(load + 1),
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

static int move_code(struct perf_map *map, const struct jr_code_move *move)
{
	const struct jit_code *old = perf_map__find(map, move->old_code_addr);
	struct jit_code code;

	if (!old || old->start != move->old_code_addr)
		return 0;

	code = *old;
	code.start = move->new_code_addr;
	return perf_map__add(map, &code);
}

int jitdump__read(struct perf_map *map, FILE *file, off_t *pos)
{
	union jr_entry *record, *unwind = NULL;
	struct jitheader header;
	int err = 0;

	if (!*pos) {
		rewind(file);
		if (fread(&header, sizeof(header), 1, file) != 1)
			return 0;
		if (header.magic != JITHEADER_MAGIC || header.version > JITHEADER_VERSION ||
		    header.total_size < sizeof(header))
			return -EINVAL;
		*pos = header.total_size;
	}
	if (fseeko(file, *pos, SEEK_SET))
		return 0;

	while (!err && (record = read_record(file)) != NULL) {
		switch (record->prefix.id) {
		case JIT_CODE_UNWINDING_INFO:
			/* It describes the function that is loaded next. */
			free(unwind);
			unwind = record;
			continue;
		case JIT_CODE_LOAD:
			err = load_code(map, &record->load, unwind ? &unwind->unwinding : NULL);
			zfree(&unwind);
			break;
		case JIT_CODE_MOVE:
			err = move_code(map, &record->move);
			break;
		default:
			break;
		}
		free(record);
		if (!unwind)
			*pos = ftello(file);
	}
	free(unwind);
	return err;
}
