// SPDX-License-Identifier: GPL-2.0
/*
 * Present one unit of a package to libdw as an ELF file of its own, whose
 * sections point at the unit's shares of the package and of the binary.
 */
#include "inlines/dwarf-package.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

#include <linux/kernel.h>
#include <linux/unaligned.h>
#include <linux/zalloc.h>

#include "path.h"
#include "symbol.h"

#if _ELFUTILS_PREREQ(0, 171)

/* The columns of .debug_cu_index that we need. The last is new in version 5. */
enum { COLUMN_INFO = 1, COLUMN_ABBREV = 3, COLUMN_STR_OFFSETS = 6, COLUMN_RNGLISTS = 8 };

/* The header of .debug_cu_index is four words: the version, and these counts. */
enum { WORD_VERSION, WORD_NR_COLUMNS, WORD_NR_UNITS, WORD_NR_SLOTS, HEADER_WORDS };
#define INDEX_HEADER_BYTES (HEADER_WORDS * sizeof(u32))

struct bytes {
	u8 *data;
	size_t size;
};

struct package_unit {
	struct package_unit *next;
	Elf *elf;
	Dwarf *dwarf;
};

struct dwarf_package {
	Elf *elf;
	bool v5;
	u32 nr_columns, nr_units, nr_slots;
	/* The tables of .debug_cu_index. */
	const u8 *ids, *rows, *columns, *offsets, *sizes;
	struct package_unit *units;
};

static u32 table_u32(const u8 *table, size_t i)
{
	return get_unaligned((const u32 *)table + i);
}

/* What a section holds from @offset on, or nothing. */
static struct bytes section(Elf *elf, const char *name, u64 offset)
{
	Elf_Data *data;
	GElf_Ehdr ehdr;
	GElf_Shdr shdr;
	Elf_Scn *scn = gelf_getehdr(elf, &ehdr) ?
		       elf_section_by_name(elf, &ehdr, &shdr, name, NULL) : NULL;

	if (scn && (shdr.sh_flags & SHF_COMPRESSED) && elf_compress(scn, 0, 0) < 0)
		return (struct bytes){};

	data = elf_getdata(scn, NULL);
	if (!data || !data->d_buf || offset >= data->d_size)
		return (struct bytes){};
	return (struct bytes){ (u8 *)data->d_buf + offset, data->d_size - offset };
}

static bool read_index(struct dwarf_package *dwp)
{
	struct bytes index = section(dwp->elf, ".debug_cu_index", 0);
	u64 ids_size, rows_size, columns_size, cells_size, nr_cells;

	if (index.size < INDEX_HEADER_BYTES)
		return false;

	/* Version 5 has two bytes and padding, where GNU's version 2 has a word. */
	dwp->v5 = get_unaligned((const u16 *)index.data) == 5;
	if (!dwp->v5 && table_u32(index.data, WORD_VERSION) != 2)
		return false;

	dwp->nr_columns = table_u32(index.data, WORD_NR_COLUMNS);
	dwp->nr_units = table_u32(index.data, WORD_NR_UNITS);
	dwp->nr_slots = table_u32(index.data, WORD_NR_SLOTS);
	nr_cells = (u64)dwp->nr_columns * dwp->nr_units;
	if (nr_cells > index.size)
		return false;

	ids_size = (u64)dwp->nr_slots * sizeof(u64);
	rows_size = (u64)dwp->nr_slots * sizeof(u32);
	columns_size = (u64)dwp->nr_columns * sizeof(u32);
	cells_size = nr_cells * sizeof(u32);
	/* There are two tables of cells: offsets and sizes. */
	if (INDEX_HEADER_BYTES + ids_size + rows_size + columns_size + 2 * cells_size > index.size)
		return false;

	dwp->ids = index.data + INDEX_HEADER_BYTES;
	dwp->rows = dwp->ids + ids_size;
	dwp->columns = dwp->rows + rows_size;
	dwp->offsets = dwp->columns + columns_size;
	dwp->sizes = dwp->offsets + cells_size;
	return true;
}

/* The row of the unit @id, counting from 1, or 0. */
static u32 find_row(const struct dwarf_package *dwp, u64 id)
{
	/* The double hashing of DWARF 5, section 7.3.5.3. */
	u32 mask = dwp->nr_slots - 1;
	u32 slot = id & mask;
	u32 step = ((id >> 32) & mask) | 1;

	for (u32 tries = 0; tries < dwp->nr_slots; tries++, slot = (slot + step) & mask) {
		u32 row = table_u32(dwp->rows, slot);

		if (!row || get_unaligned((const u64 *)dwp->ids + slot) == id)
			return row <= dwp->nr_units ? row : 0;
	}
	return 0;
}

/* The part of a section that belongs to the unit in @row. */
static struct bytes share(const struct dwarf_package *dwp, u32 row, u32 column, const char *name)
{
	for (u32 i = 0; i < dwp->nr_columns; i++) {
		size_t cell = (size_t)(row - 1) * dwp->nr_columns + i;
		struct bytes bytes;

		if (table_u32(dwp->columns, i) != column)
			continue;

		bytes = section(dwp->elf, name, table_u32(dwp->offsets, cell));
		bytes.size = min_t(size_t, bytes.size, table_u32(dwp->sizes, cell));
		return bytes;
	}
	return (struct bytes){};
}

/* A section of the binary, from where the attribute @base of @skeleton points. */
static struct bytes skeleton_share(Dwarf_Die *skeleton, int base, const char *name)
{
	Dwarf_Attribute attr;
	Dwarf_Word offset = 0;

	dwarf_formudata(dwarf_attr(skeleton, base, &attr), &offset);
	return section(dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)), name, offset);
}

static const char section_names[][24] = {
	".shstrtab", ".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets",
	".debug_addr", ".debug_ranges", ".debug_rnglists",
};

/* @sections follows the order of section_names. */
static Elf *elf__from_sections(Elf *model, const struct bytes *sections, size_t nr)
{
	Elf *elf = elf_clone(model, ELF_C_EMPTY);
	GElf_Ehdr ehdr;

	if (!gelf_getehdr(model, &ehdr) || !gelf_newehdr(elf, gelf_getclass(model)))
		goto fail;

	ehdr.e_shstrndx = 1;
	if (!gelf_update_ehdr(elf, &ehdr))
		goto fail;

	for (size_t i = 0; i < nr; i++) {
		Elf_Scn *scn = elf_newscn(elf);
		Elf_Data *data = elf_newdata(scn);
		GElf_Shdr shdr = {
			.sh_name = i * sizeof(section_names[0]),
			.sh_type = i ? SHT_PROGBITS : SHT_STRTAB,
			.sh_size = sections[i].size,
		};

		if (!data || !gelf_update_shdr(scn, &shdr))
			goto fail;
		data->d_buf = sections[i].data;
		data->d_size = sections[i].size;
	}
	return elf;
fail:
	elf_end(elf);
	return NULL;
}

static Elf *unit_elf(const struct dwarf_package *dwp, u32 row, Dwarf_Die *skeleton)
{
	int addr_base = dwarf_hasattr(skeleton, DW_AT_addr_base) ? DW_AT_addr_base :
								   DW_AT_GNU_addr_base;
	const struct bytes sections[] = {
		{ (u8 *)section_names, sizeof(section_names) },
		share(dwp, row, COLUMN_INFO, ".debug_info.dwo"),
		share(dwp, row, COLUMN_ABBREV, ".debug_abbrev.dwo"),
		section(dwp->elf, ".debug_str.dwo", 0),
		share(dwp, row, COLUMN_STR_OFFSETS, ".debug_str_offsets.dwo"),
		skeleton_share(skeleton, addr_base, ".debug_addr"),
		skeleton_share(skeleton, DW_AT_GNU_ranges_base, ".debug_ranges"),
		share(dwp, row, COLUMN_RNGLISTS, ".debug_rnglists.dwo"),
	};
	/* Before version 5, the number of the last one's column meant something else. */
	size_t nr = dwp->v5 ? ARRAY_SIZE(sections) : ARRAY_SIZE(sections) - 1;

	return elf__from_sections(dwp->elf, sections, nr);
}

int dwarf_package__unit(struct dwarf_package *dwp, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
	struct package_unit *open;
	Dwarf_CU *cu;
	uint64_t id;
	u32 row;

	if (!dwp || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL))
		return -ENOENT;

	row = find_row(dwp, id);
	open = row ? zalloc(sizeof(*open)) : NULL;
	if (!open)
		return -ENOENT;

	open->next = dwp->units;
	dwp->units = open;
	open->elf = unit_elf(dwp, row, skeleton);
	open->dwarf = open->elf ? dwarf_begin_elf(open->elf, DWARF_C_READ, NULL) : NULL;
	return dwarf_get_units(open->dwarf, NULL, &cu, NULL, NULL, unit, NULL) ? -ENOENT : 0;
}

struct dwarf_package *dwarf_package__new(const char *path)
{
	int fd = is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct dwarf_package *dwp;

	if (fd < 0)
		return NULL;

	dwp = zalloc(sizeof(*dwp));
	if (dwp) {
		dwp->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
		if (elf_cntl(dwp->elf, ELF_C_FDREAD) || !read_index(dwp)) {
			dwarf_package__delete(dwp);
			dwp = NULL;
		}
	}
	close(fd);
	return dwp;
}

void dwarf_package__delete(struct dwarf_package *dwp)
{
	if (!dwp)
		return;

	while (dwp->units) {
		struct package_unit *unit = dwp->units;

		dwp->units = unit->next;
		dwarf_end(unit->dwarf);
		elf_end(unit->elf);
		free(unit);
	}
	elf_end(dwp->elf);
	free(dwp);
}

#else /* libdw knows nothing of split units. */

struct dwarf_package *dwarf_package__new(const char *path __maybe_unused)
{
	return NULL;
}

void dwarf_package__delete(struct dwarf_package *dwp __maybe_unused)
{
}

#endif
