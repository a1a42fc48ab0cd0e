// SPDX-License-Identifier: GPL-2.0
/* Any text, read as a perf map or as a jitdump's records, gives disjoint named ranges. */
#include "fuzz.h"

#include <elf.h>
#include <libelf.h>

#include "jit/jitdump-read.h"
#include "jit/perf-map.h"
#include "jitdump.h"
#include "unwind-cfi/rule.h"
#include "unwind-cfi/source-jitdump.h"

struct walk {
	const struct perf_map *map;
	u64 last;
	size_t nr;
};

static int check_range(u64 start, u64 size, const char *name, void *arg)
{
	struct walk *walk = arg;
	const struct jit_code *code = perf_map__find(walk->map, start);

	assert(size && start + size - 1 >= start);
	assert(!walk->nr || start > walk->last);
	assert(code && !strcmp(code->name, name));
	assert(perf_map__find(walk->map, start + size - 1) == code);
	walk->last = start + size - 1;
	walk->nr++;
	cfi_rule__delete(jit_code__cfi_rule(code, unwind_arch__find(EM_X86_64), start));
	return 0;
}

static void check_and_exit(struct perf_map *map)
{
	struct walk walk = { .map = map };
	FILE *sink = fopen("/dev/null", "w");

	perf_map__for_each(map, check_range, &walk);
	perf_map__write(map, sink);
	fclose(sink);
	perf_map__exit(map);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct jitheader header = {
		.magic = JITHEADER_MAGIC,
		.version = JITHEADER_VERSION,
		.total_size = sizeof(header),
	};
	struct perf_map text = {}, dump = {};
	FILE *file = fmemopen(NULL, sizeof(header) + size + 1, "w+");
	off_t pos = 0;

	elf_version(EV_CURRENT);
	fwrite(&header, sizeof(header), 1, file);
	fwrite(data, 1, size, file);
	jitdump__read(&dump, file, &pos);
	fseek(file, sizeof(header), SEEK_SET);
	perf_map__read(&text, file);
	fclose(file);

	perf_map__overlay(&dump, &text);
	check_and_exit(&text);
	check_and_exit(&dump);
	return 0;
}
