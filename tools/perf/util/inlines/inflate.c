// SPDX-License-Identifier: GPL-2.0
/* Distributions compress debug files, and libdeflate inflates them three times as fast as zlib. */
#include "inlines/inflate.h"

#include <gelf.h>
#include <libdeflate.h>
#include <linux/kernel.h>

#include "huge-alloc.h"

/* The format allows no more than this. A header that claims more is damaged. */
#define RATIO_MAX	1032
/* In bytes: enough for any section's contents. */
#define SECTION_ALIGN	16

/* The size that @scn inflates to, or 0 if it is not for libdeflate. */
static size_t inflated_size(Elf_Scn *scn, GElf_Shdr *shdr)
{
	GElf_Chdr chdr;

	if (!gelf_getshdr(scn, shdr) || shdr->sh_type != SHT_PROGBITS ||
	    !(shdr->sh_flags & SHF_COMPRESSED) || !gelf_getchdr(scn, &chdr) ||
	    chdr.ch_type != ELFCOMPRESS_ZLIB || chdr.ch_size / RATIO_MAX > shdr->sh_size)
		return 0;

	return chdr.ch_size == (size_t)chdr.ch_size ? chdr.ch_size : 0;
}

static void set_contents(Elf_Data *data, void *buf, size_t size)
{
	data->d_buf = buf;
	data->d_size = size;
	data->d_type = ELF_T_BYTE;
}

static void inflate_section(struct libdeflate_decompressor *inflater, Elf *elf, Elf_Scn *scn,
			    GElf_Shdr *shdr, void *buf, size_t size)
{
	size_t header = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(scn, NULL), *raw = elf_rawdata(scn, NULL);

	if (!data || !raw || raw->d_size < header ||
	    libdeflate_zlib_decompress(inflater, raw->d_buf + header, raw->d_size - header, buf,
				       size, /*actual_out_nbytes_ret=*/NULL) != LIBDEFLATE_SUCCESS)
		return;

	shdr->sh_flags &= ~SHF_COMPRESSED;
	if (!gelf_update_shdr(scn, shdr))
		return;

	/* libdw reads the one before elfutils 0.189, and the other since. */
	set_contents(data, buf, size);
	set_contents(raw, buf, size);
}

void *elf__inflate_dwarf(struct Elf *elf)
{
	struct libdeflate_decompressor *inflater;
	size_t total = 0, at = 0;
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	void *buf;

	while ((scn = elf_nextscn(elf, scn))) {
		if (__builtin_add_overflow(total,
					   PERF_ALIGN(inflated_size(scn, &shdr), SECTION_ALIGN),
					   &total))
			return NULL;
	}

	inflater = total ? libdeflate_alloc_decompressor() : NULL;
	buf = inflater ? huge_alloc(total) : NULL;
	while (buf && (scn = elf_nextscn(elf, scn))) {
		size_t size = inflated_size(scn, &shdr);

		if (size && size <= total - at) {
			inflate_section(inflater, elf, scn, &shdr, buf + at, size);
			at += PERF_ALIGN(size, SECTION_ALIGN);
		}
	}
	libdeflate_free_decompressor(inflater);
	return buf;
}
