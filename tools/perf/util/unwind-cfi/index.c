// SPDX-License-Identifier: GPL-2.0
#include "unwind-cfi/index.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>
#include <linux/zalloc.h>

#include "dso-image.h"

#define HDR_SIZE	12
#define HDR_ENTRY_SIZE	8
/* A length, a CIE pointer, an address and a size. */
#define FDE_MIN_BYTES	16
/* The bits of a DW_EH_PE_* encoding that say what a pointer is relative to. */
#define ENCODING_BASE_MASK	0x70

/* Every linker writes this one layout of .eh_frame_hdr. */
static bool cfi_index__use_header(struct cfi_index *index, const struct dso_image *image)
{
	static const u8 layout[] = {
		1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
		DW_EH_PE_datarel | DW_EH_PE_sdata4,
	};
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
		const u8 *hdr = dso_image__at(image, phdr.p_vaddr, HDR_SIZE);
		u32 nr;

		if (phdr.p_type != PT_GNU_EH_FRAME || !hdr || memcmp(hdr, layout, sizeof(layout)))
			continue;

		nr = get_unaligned_le32(hdr + 8);
		if (nr > image->size / HDR_ENTRY_SIZE)
			return false;

		index->base = phdr.p_vaddr;
		index->table = dso_image__at(image, index->base + HDR_SIZE,
					     (size_t)nr * HDR_ENTRY_SIZE);
		index->nr = index->table ? nr : 0;
	}
	return index->table;
}

/* The size of a pointer so encoded; 0 for encodings that no tool uses for one. */
static size_t encoded_size(u8 encoding, size_t word)
{
	switch (encoding & 0x07) {
	case DW_EH_PE_absptr:
		return word;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static u8 fde_encoding(const Dwarf_CIE *cie, size_t word)
{
	size_t at = 0;

	if (cie->augmentation[0] != 'z')
		return DW_EH_PE_absptr;

	for (const char *c = cie->augmentation + 1; *c && at < cie->augmentation_data_size; c++) {
		if (*c == 'R')
			return cie->augmentation_data[at];
		if (*c == 'P')
			at += 1 + encoded_size(cie->augmentation_data[at], word);
		else if (*c == 'L')
			at++;
	}
	return DW_EH_PE_absptr;
}

static u64 read_encoded(const u8 *field, size_t size)
{
	return size == sizeof(u64) ? get_unaligned_le64(field) : get_unaligned_le32(field);
}

/* Read the two fields that an FDE starts with. @here is where the first is loaded. */
static bool fde_range(const Dwarf_FDE *fde, u8 encoding, size_t word, u64 here,
		      struct cfi_range *range)
{
	size_t size = encoded_size(encoding, word);

	if (!size || fde->end - fde->start < (ptrdiff_t)(2 * size))
		return false;

	range->start = read_encoded(fde->start, size);
	range->size = read_encoded(fde->start + size, size);
	if (size == sizeof(u32) && (encoding & DW_EH_PE_signed))
		range->start = (s32)range->start;
	if ((encoding & ENCODING_BASE_MASK) == DW_EH_PE_pcrel)
		range->start += here;
	return true;
}

static int cfi_range__cmp(const void *va, const void *vb)
{
	const struct cfi_range *a = va, *b = vb;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return 0;
}

struct cfi_range *dso_image__cfi_ranges(const struct dso_image *image, bool eh_frame, size_t *nr)
{
	Elf_Scn *scn = dso_image__section(image, eh_frame ? ".eh_frame" : ".debug_frame");
	size_t word = gelf_getclass(image->elf) == ELFCLASS32 ? 4 : 8, room;
	const u8 *ident = (const u8 *)elf_getident(image->elf, NULL);
	Elf_Data *data = elf_getdata(scn, NULL);
	Dwarf_CFI_Entry entry, cie;
	Dwarf_Off at = 0, unused;
	struct cfi_range *ranges;
	GElf_Shdr shdr;

	*nr = 0;
	if (!data || !data->d_buf || !gelf_getshdr(scn, &shdr))
		return NULL;

	room = data->d_size / FDE_MIN_BYTES;
	ranges = calloc(room, sizeof(*ranges));
	if (!ranges)
		return NULL;

	while (*nr < room && !dwarf_next_cfi(ident, data, eh_frame, at, &at, &entry)) {
		u64 here;

		if (dwarf_cfi_cie_p(&entry) ||
		    dwarf_next_cfi(ident, data, eh_frame, entry.fde.CIE_pointer, &unused, &cie) ||
		    !dwarf_cfi_cie_p(&cie))
			continue;

		here = shdr.sh_addr + (entry.fde.start - (const u8 *)data->d_buf);
		if (fde_range(&entry.fde, fde_encoding(&cie.cie, word), word, here, &ranges[*nr]))
			++*nr;
	}
	qsort(ranges, *nr, sizeof(*ranges), cfi_range__cmp);
	return ranges;
}

void cfi_index__init(struct cfi_index *index, const struct dso_image *image, bool eh_frame)
{
	memset(index, 0, sizeof(*index));
	if (!eh_frame || !cfi_index__use_header(index, image))
		index->ranges = dso_image__cfi_ranges(image, eh_frame, &index->nr);
}

void cfi_index__exit(struct cfi_index *index)
{
	zfree(&index->ranges);
}

static u64 cfi_index__start(const struct cfi_index *index, size_t i)
{
	if (!index->table)
		return index->ranges[i].start;

	return index->base + (s32)get_unaligned_le32(index->table + i * HDR_ENTRY_SIZE);
}

/* The number of entries that start at or before @addr. */
static size_t cfi_index__rank(const struct cfi_index *index, u64 addr)
{
	size_t low = 0, high = index->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (cfi_index__start(index, mid) <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

u64 cfi_index__find(const struct cfi_index *index, u64 addr)
{
	size_t rank = cfi_index__rank(index, addr);

	return rank ? cfi_index__start(index, rank - 1) : 0;
}

u64 cfi_index__next(const struct cfi_index *index, u64 addr)
{
	size_t rank = cfi_index__rank(index, addr);

	return rank < index->nr ? cfi_index__start(index, rank) : 0;
}
