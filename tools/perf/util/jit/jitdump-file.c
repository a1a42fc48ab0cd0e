// SPDX-License-Identifier: GPL-2.0
/* The framing and byte order of Documentation/jitdump-specification.txt. */
#include "jit/jitdump-file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "memswap.h"

/* A record holds one function's code or lines. Anything larger is taken for damage. */
#define RECORD_MAX_BYTES	SZ_256M

/* Swap the neighbouring fields of @bits bits in *@p, from @first to @last. */
#define SWAP_FIELDS(bits, p, first, last) \
	mem_bswap_##bits(&(p)->first, (char *)(&(p)->last + 1) - (char *)&(p)->first)

int jitdump_file__init(struct jitdump_file *file, FILE *in)
{
	struct jitheader *header = &file->header;

	*file = (struct jitdump_file){ .in = in };
	rewind(in);
	if (fread(header, sizeof(*header), 1, in) != 1)
		return -ENODATA;

	file->needs_swap = header->magic == JITHEADER_MAGIC_SW;
	if (file->needs_swap) {
		SWAP_FIELDS(32, header, magic, pid);
		SWAP_FIELDS(64, header, timestamp, flags);
	}
	if (header->magic != JITHEADER_MAGIC || header->total_size < sizeof(*header))
		return -EINVAL;

	return fseeko(in, header->total_size, SEEK_SET) ? -ENODATA : 0;
}

void jitdump_file__exit(struct jitdump_file *file)
{
	zfree(&file->record);
	file->room = 0;
}

/* Also lowers the number of entries to those that lie within the record. */
static void swap_debug_info(struct jr_code_debug_info *info)
{
	const char *end = (const char *)info + info->p.total_size;
	struct debug_entry *entry = info->entries;
	uint64_t nr = 0;

	SWAP_FIELDS(64, info, code_addr, nr_entry);
	while (nr < info->nr_entry && entry->name < end &&
	       memchr(entry->name, '\0', end - entry->name)) {
		SWAP_FIELDS(64, entry, addr, addr);
		SWAP_FIELDS(32, entry, lineno, discrim);
		entry = debug_entry_next(entry);
		nr++;
	}
	info->nr_entry = nr;
}

static void swap_payload(union jr_entry *record)
{
	switch (record->prefix.id) {
	case JIT_CODE_LOAD:
		SWAP_FIELDS(32, &record->load, pid, tid);
		SWAP_FIELDS(64, &record->load, vma, code_index);
		break;
	case JIT_CODE_MOVE:
		SWAP_FIELDS(32, &record->move, pid, tid);
		SWAP_FIELDS(64, &record->move, vma, code_index);
		break;
	case JIT_CODE_DEBUG_INFO:
		swap_debug_info(&record->info);
		break;
	case JIT_CODE_UNWINDING_INFO:
		SWAP_FIELDS(64, &record->unwinding, unwinding_size, mapped_size);
		break;
	default:
		break;
	}
}

union jr_entry *jitdump_file__next(struct jitdump_file *file)
{
	const size_t slack = sizeof(union jr_entry);
	struct jr_prefix prefix;
	size_t payload_size;
	char *payload;

	if (fread(&prefix, sizeof(prefix), 1, file->in) != 1)
		return NULL;

	if (file->needs_swap) {
		SWAP_FIELDS(32, &prefix, id, total_size);
		SWAP_FIELDS(64, &prefix, timestamp, timestamp);
	}
	if (prefix.total_size < sizeof(prefix) || prefix.total_size > RECORD_MAX_BYTES)
		return NULL;

	if (prefix.total_size + slack > file->room) {
		jitdump_file__exit(file);
		file->record = malloc(prefix.total_size + slack);
		if (!file->record)
			return NULL;
		file->room = prefix.total_size + slack;
	}

	file->record->prefix = prefix;
	payload = (char *)file->record + sizeof(prefix);
	payload_size = prefix.total_size - sizeof(prefix);
	if (fread(payload, 1, payload_size, file->in) != payload_size)
		return NULL;

	memset(payload + payload_size, 0, slack);
	if (file->needs_swap)
		swap_payload(file->record);
	return file->record;
}
