// SPDX-License-Identifier: GPL-2.0
/* Distributions compress debug files, and libdeflate inflates them three times as fast as zlib. */
#include "inlines/inflate.h"

#include <gelf.h>
#include <libdeflate.h>
#include <pthread.h>
#include <stdatomic.h>
#include <linux/kernel.h>

#include "huge-alloc.h"

/* The format allows no more than this. A header that claims more is damaged. */
#define RATIO_MAX	1032
/* In bytes: enough for any section's contents. */
#define SECTION_ALIGN	16
/* DWARF has fewer sections than this. Any more are left to libdw. */
#define SECTIONS_MAX	32

struct section {
	Elf_Scn *scn;
	const void *in;
	void *out;
	size_t in_size, out_size;
	bool is_inflated;
};

/* The sections of a file, of which each of two threads takes the next. */
struct sections {
	struct section all[SECTIONS_MAX];
	unsigned int nr;
	atomic_uint next;
};

/* Returns false if @scn is not for libdeflate. */
static bool section__init(struct section *section, Elf *elf, Elf_Scn *scn)
{
	size_t header = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *raw;
	GElf_Shdr shdr;
	GElf_Chdr chdr;

	if (!gelf_getshdr(scn, &shdr) || shdr.sh_type != SHT_PROGBITS ||
	    !(shdr.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(scn, &chdr) ||
	    chdr.ch_type != ELFCOMPRESS_ZLIB || chdr.ch_size / RATIO_MAX > shdr.sh_size ||
	    !chdr.ch_size || chdr.ch_size > SIZE_MAX / (2 * SECTIONS_MAX))
		return false;

	raw = elf_rawdata(scn, NULL);
	if (!raw || raw->d_size < header)
		return false;

	*section = (struct section){
		.scn = scn,
		.in = raw->d_buf + header,
		.in_size = raw->d_size - header,
		.out_size = chdr.ch_size,
	};
	return true;
}

/* This runs on both threads, so it leaves libelf alone. */
static void *sections__inflate(void *arg)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	struct sections *sections = arg;
	unsigned int i;

	while (inflater && (i = sections->next++) < sections->nr) {
		struct section *section = &sections->all[i];

		section->is_inflated =
			libdeflate_zlib_decompress(inflater, section->in, section->in_size,
						   section->out, section->out_size,
						   NULL) == LIBDEFLATE_SUCCESS;
	}
	libdeflate_free_decompressor(inflater);
	return NULL;
}

static void set_contents(Elf_Data *data, const struct section *section)
{
	data->d_buf = section->out;
	data->d_size = section->out_size;
	data->d_type = ELF_T_BYTE;
}

/* Make libelf give out the inflated contents. */
static void section__replace(const struct section *section)
{
	Elf_Data *data = elf_getdata(section->scn, NULL), *raw = elf_rawdata(section->scn, NULL);
	GElf_Shdr shdr;

	if (!section->is_inflated || !data || !raw || !gelf_getshdr(section->scn, &shdr))
		return;

	shdr.sh_flags &= ~SHF_COMPRESSED;
	if (!gelf_update_shdr(section->scn, &shdr))
		return;

	/* libdw reads the one before elfutils 0.189, and the other since. */
	set_contents(data, section);
	set_contents(raw, section);
}

void *elf__inflate_dwarf(struct Elf *elf)
{
	struct sections sections = {};
	Elf_Scn *scn = NULL;
	size_t total = 0;
	pthread_t helper;
	bool has_helper;
	void *buf, *pos;

	while (sections.nr < SECTIONS_MAX && (scn = elf_nextscn(elf, scn))) {
		if (section__init(&sections.all[sections.nr], elf, scn))
			total += PERF_ALIGN(sections.all[sections.nr++].out_size, SECTION_ALIGN);
	}

	buf = total ? huge_alloc(total) : NULL;
	if (!buf)
		return NULL;

	pos = buf;
	for (unsigned int i = 0; i < sections.nr; i++) {
		sections.all[i].out = pos;
		pos += PERF_ALIGN(sections.all[i].out_size, SECTION_ALIGN);
	}

	/* .debug_info takes longer than all the rest, so a third thread would gain nothing. */
	has_helper = !pthread_create(&helper, NULL, sections__inflate, &sections);
	sections__inflate(&sections);
	if (has_helper)
		pthread_join(helper, NULL);

	for (unsigned int i = 0; i < sections.nr; i++)
		section__replace(&sections.all[i]);
	return buf;
}
