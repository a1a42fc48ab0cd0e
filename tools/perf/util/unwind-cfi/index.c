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

/* Read an FDE's first address. @here is where that field is loaded. */
static bool fde_start(const Dwarf_FDE *fde, u8 encoding, size_t word, u64 here, u64 *start)
{
	size_t size = encoded_size(encoding, word);

	if (!size || fde->end - fde->start < (ptrdiff_t)size)
		return false;

	*start = size == 8 ? get_unaligned_le64(fde->start) : get_unaligned_le32(fde->start);
	if (size == 4 && (encoding & DW_EH_PE_signed))
		*start = (s32)*start;
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		*start += here;
	return true;
}

static int cmp_u64(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

void cfi_index__init(struct cfi_index *index, const struct dso_image *image, bool eh_frame)
{
	Elf_Scn *scn = dso_image__section(image, eh_frame ? ".eh_frame" : ".debug_frame");
	size_t word = gelf_getclass(image->elf) == ELFCLASS32 ? 4 : 8, room;
	const u8 *ident = (const u8 *)elf_getident(image->elf, NULL);
	Elf_Data *data = elf_getdata(scn, NULL);
	Dwarf_CFI_Entry entry, cie;
	Dwarf_Off at = 0, unused;
	GElf_Shdr shdr;

	memset(index, 0, sizeof(*index));
	if (eh_frame && cfi_index__use_header(index, image))
		return;
	if (!data || !data->d_buf || !gelf_getshdr(scn, &shdr))
		return;

	/* An FDE has at least a length, a CIE pointer and an address. */
	room = data->d_size / 12;
	index->starts = calloc(room, sizeof(*index->starts));

	while (index->starts && index->nr < room &&
	       !dwarf_next_cfi(ident, data, eh_frame, at, &at, &entry)) {
		if (dwarf_cfi_cie_p(&entry) ||
		    dwarf_next_cfi(ident, data, eh_frame, entry.fde.CIE_pointer, &unused, &cie) ||
		    !dwarf_cfi_cie_p(&cie))
			continue;

		index->nr += fde_start(&entry.fde, fde_encoding(&cie.cie, word), word,
				       shdr.sh_addr + (entry.fde.start - (const u8 *)data->d_buf),
				       &index->starts[index->nr]);
	}
	if (index->nr)
		qsort(index->starts, index->nr, sizeof(*index->starts), cmp_u64);
}

void cfi_index__exit(struct cfi_index *index)
{
	zfree(&index->starts);
}

static u64 cfi_index__start(const struct cfi_index *index, size_t i)
{
	if (!index->table)
		return index->starts[i];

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
