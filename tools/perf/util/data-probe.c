// SPDX-License-Identifier: GPL-2.0
#include "data-probe.h"

#include <byteswap.h>
#include <errno.h>
#include <unistd.h>

#include "data.h"
#include "debug.h"
#include "header.h"

static bool lacks_attrs(const struct perf_file_header *header, u64 file_size)
{
	/* The header's own size tells the byte order, whatever the magic. */
	bool swap = header->size > UINT32_MAX;
	u64 size = swap ? bswap_64(header->size) : header->size;
	u64 attrs_offset = swap ? bswap_64(header->attrs.offset) : header->attrs.offset;
	u64 attrs_size = swap ? bswap_64(header->attrs.size) : header->attrs.size;

	if (size == sizeof(struct perf_pipe_file_header))
		return file_size < size;
	return file_size < sizeof(*header) || file_size < attrs_offset + attrs_size;
}

int perf_data__probe(struct perf_data *data)
{
	struct perf_file_header header = {};

	if (perf_data__is_pipe(data))
		return 0;

	if (pread(perf_data__fd(data), &header, sizeof(header), 0) < 0)
		pr_err("Cannot read %s: %m\n", data->file.path);
	else if (!is_perf_magic(header.magic))
		pr_err("%s is not a perf.data file\n", data->file.path);
	else if (lacks_attrs(&header, data->file.size))
		pr_err("%s is cut short before the description of its events\n", data->file.path);
	else
		return 0;
	return -EINVAL;
}
