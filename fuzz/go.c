// SPDX-License-Identifier: GPL-2.0
/*
 * The input is an ELF file. Find Go's table in it, and take symbols, frames and unwind
 * rules from that.
 */
#include "fuzz.h"

#include <libelf.h>
#include <sys/mman.h>

#include "dso.h"
#include "dso-image.h"
#include "go/lines.h"
#include "go/symbols.h"
#include "map.h"
#include "unwind-cfi/source.h"

/* How many addresses are looked up, from the table's text on. */
#define NR_ADDRESSES	96

static char path[32];
static int fd;

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	elf_version(EV_CURRENT);
	fd = memfd_create("elf", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return 0;
}

static int check_frame(const struct dwarf_inline_frame *frame, void *arg)
{
	unsigned int *nr = arg;

	assert(frame->inlined == (*nr > 0));
	assert(strlen(frame->name) + strlen(frame->file ?: "") < 2 * 65536);
	++*nr;
	return 0;
}

static void check_rule(struct map *map, const struct dso_image *image, u64 addr)
{
	const struct rule_query query = {
		.map = map,
		.arch = unwind_arch__find(image->e_machine),
		.image = image,
		.ip = addr,
		.addr = addr,
	};
	struct cfi_lookup found = {};

	if (query.arch && rule_source__go.lookup(&query, &found) && found.rule) {
		assert(found.rule->func <= addr);
		assert(!found.rule->switches || found.rule->cfa_reg != query.arch->sp);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct dso *dso = dso__new(path);
	struct map *map = map__new2(0, dso);
	const struct dso_image *image;
	struct go_table table;

	fuzz__fill_file(fd, data, size);
	dso__read_go_table(dso, &table);
	image = dso__image(dso);
	if (image)
		dso__load_go_symbols(dso, image->elf);

	for (u64 offset = 0; table.nr_funcs && offset < NR_ADDRESSES; offset++) {
		unsigned int nr = 0;

		go_table__walk(&table, table.text + offset, check_frame, &nr);
		check_rule(map, image, table.text + offset);
	}
	map__put(map);
	dso__put(dso);
	return 0;
}
