// SPDX-License-Identifier: GPL-2.0
/*
 * The section .gopclntab is not enough. An external linker merges it into
 * .data.rel.ro, and it tells neither where the trees of inlined calls are nor,
 * since Go 1.26, where the code starts. So do as the runtime does, and start from
 * its "moduledata", a struct of pointers. Without a symbol, that is known by
 * pointing to a table that agrees with it.
 */
#include "go/elf.h"

#include <endian.h>
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "go/table.h"

/* The words of a moduledata. A slice takes three: its address, length and capacity. */
enum module_word {
	MODULE_TABLE = 0,
	MODULE_NAMES = 1,
	MODULE_NAMES_LENGTH = 2,
	MODULE_NAMES_CAPACITY = 3,
	MODULE_END_ADDR = 21,
	MODULE_TEXT = 22,
	/*
	 * The field "gofunc" is word 38 in Go 1.18 and word 40 in Go 1.20 to 1.26.
	 * It moves whenever a field is added, which the table's magic does not show.
	 */
	MODULE_FUNC_DATA_FIRST = 38,
	NR_MODULE_WORDS = 48,
};

/* In bytes: the names follow the table's header, after some padding. */
#define NAMES_OFFSET_MAX	256

/* The bytes from @addr to the end of its segment. */
static struct go_bytes elf__bytes_at(Elf *elf, u64 addr)
{
	size_t size = 0;
	const char *file = elf_rawfile(elf, &size);
	GElf_Phdr phdr;

	for (int i = 0; file && gelf_getphdr(elf, i, &phdr); i++) {
		u64 offset = addr - phdr.p_vaddr;

		if (phdr.p_type == PT_LOAD && offset < phdr.p_filesz && phdr.p_offset <= size &&
		    phdr.p_filesz <= size - phdr.p_offset) {
			return (struct go_bytes){
				.data = (const u8 *)file + phdr.p_offset + offset,
				.size = phdr.p_filesz - offset,
			};
		}
	}
	return (struct go_bytes){};
}

static int go_table__read_module(struct go_table *table, Elf *elf, const u64 *module)
{
	u64 names_offset = module[MODULE_NAMES] - module[MODULE_TABLE];
	struct go_bytes bytes;
	struct go_func last;

	if (!names_offset || names_offset > NAMES_OFFSET_MAX ||
	    module[MODULE_NAMES_LENGTH] != module[MODULE_NAMES_CAPACITY])
		return -ENOENT;

	/* The end differs where code is split into sections, whose offsets have gaps. */
	bytes = elf__bytes_at(elf, module[MODULE_TABLE]);
	if (go_table__init(table, bytes, module[MODULE_TEXT]) ||
	    (u64)(table->names.data - bytes.data) != names_offset ||
	    !go_table__func(table, table->nr_funcs - 1, &last) ||
	    last.end != module[MODULE_END_ADDR]) {
		*table = (struct go_table){};
		return -ENOENT;
	}

	for (int i = MODULE_FUNC_DATA_FIRST; i < NR_MODULE_WORDS; i++) {
		if (go_table__try_func_data(table, elf__bytes_at(elf, module[i])))
			break;
	}
	return 0;
}

/* lld leaves the pointers of a PIE zero in the file. Their values are in the relocations. */
static void elf__relocate(Elf *elf, u64 addr, u64 *words, size_t nr_words, size_t word_size)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	GElf_Rela rela;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		bool is_dynamic = shdr.sh_type == SHT_RELA && (shdr.sh_flags & SHF_ALLOC);
		Elf_Data *data = is_dynamic ? elf_getdata(scn, NULL) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &rela); i++) {
			u64 index = (rela.r_offset - addr) / word_size;

			if (index < nr_words && !GELF_R_SYM(rela.r_info))
				words[index] = rela.r_addend;
		}
	}
}

static int go_table__search_section(struct go_table *table, Elf *elf, const GElf_Shdr *shdr)
{
	size_t word_size = gelf_getclass(elf) == ELFCLASS64 ? 8 : 4;
	struct go_bytes bytes = elf__bytes_at(elf, shdr->sh_addr);
	size_t nr_words = min_t(u64, bytes.size, shdr->sh_size) / word_size;
	u64 *words = calloc(nr_words + NR_MODULE_WORDS, sizeof(*words));
	int err = -ENOENT;

	if (!words)
		return -ENOMEM;

	for (size_t i = 0; i < nr_words; i++) {
		memcpy(&words[i], bytes.data + i * word_size, word_size);
		words[i] = le64toh(words[i]);
	}
	elf__relocate(elf, shdr->sh_addr, words, nr_words, word_size);

	for (size_t i = 0; i < nr_words && err; i++)
		err = go_table__read_module(table, elf, &words[i]);
	free(words);
	return err;
}

static bool elf__find_section(Elf *elf, const char *name, GElf_Shdr *shdr)
{
	Elf_Scn *scn = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, shdr)) {
		if (!strcmp(elf_strptr(elf, names, shdr->sh_name) ?: "", name))
			return shdr->sh_type == SHT_PROGBITS;
	}
	return false;
}

int go_table__read_elf(struct go_table *table, Elf *elf)
{
	GElf_Shdr shdr;

	*table = (struct go_table){};
	/* Go 1.26 gave the moduledata a section of its own. */
	if (!elf__find_section(elf, ".go.module", &shdr) &&
	    !elf__find_section(elf, ".noptrdata", &shdr))
		return -ENOENT;

	return go_table__search_section(table, elf, &shdr);
}
