// SPDX-License-Identifier: GPL-2.0
/* What an ELF file says about its code: where it is, its functions, and what it imports. */
#include "code/elf-text.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

/* A function of another file cannot be read. These are those of C, C++ and their runtimes. */
static bool never_returns(const char *name)
{
	static const char * const names[] = {
		"abort", "err", "errx", "exit", "longjmp", "pthread_exit", "quick_exit",
		"siglongjmp", "thrd_exit", "verr", "verrx", "_Exit", "_exit", "_longjmp",
		"_Unwind_Resume", "__assert_fail", "__assert_perror_fail",
		"__chk_fail", "__cxa_bad_cast", "__cxa_bad_typeid", "__cxa_call_terminate",
		"__cxa_call_unexpected", "__cxa_rethrow", "__cxa_throw",
		"__cxa_throw_bad_array_new_length", "__fortify_fail", "__libc_start_main",
		"__longjmp_chk", "__stack_chk_fail", "__stack_chk_fail_local",
	};

	/* std::terminate(), std::__throw_length_error() and the like */
	if (strstarts(name, "_Z"))
		return (strstarts(name, "_ZSt") || strstarts(name, "_ZNSt3__1")) &&
		       (!strcmp(name, "_ZSt9terminatev") || strstr(name, "__throw_") ||
			strstr(name, "__glibcxx_assert_fail"));

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (name[0] == names[i][0] && !strcmp(name, names[i]))
			return true;
	}
	return false;
}

static const struct code_isa *isa_of(const GElf_Ehdr *ehdr)
{
	switch (ehdr->e_machine) {
	case EM_X86_64:
		return &code_isa__x86_64;
	case EM_386:
		return &code_isa__i386;
	case EM_AARCH64:
		return &code_isa__arm64;
	default:
		return NULL;
	}
}

/* A segment may hold constants too. Its sections of code, if any are left, tell where. */
static void code_text__trim(struct code_text *text, Elf *elf)
{
	u64 low = text->size, high = 0;
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if ((shdr.sh_flags & SHF_EXECINSTR) && shdr.sh_size &&
		    code_text__at(text, shdr.sh_addr, shdr.sh_size)) {
			low = min_t(u64, low, shdr.sh_addr - text->addr);
			high = max_t(u64, high, shdr.sh_addr - text->addr + shdr.sh_size);
		}
	}
	if (!high) {
		/* The address 0 stands for none, and holds the file's header. */
		low = text->addr ? 0 : min_t(u64, text->size, sizeof(Elf32_Ehdr));
		high = text->size;
	}
	text->bytes += low;
	text->addr += low;
	text->size = high - low;
}

static bool code_text__find_segment(struct code_text *text, Elf *elf, u64 addr)
{
	size_t size;
	const char *file = elf_rawfile(elf, &size);
	GElf_Phdr phdr;

	for (int i = 0; file && gelf_getphdr(elf, i, &phdr); i++) {
		if (phdr.p_type != PT_LOAD || !(phdr.p_flags & PF_X) ||
		    addr - phdr.p_vaddr >= phdr.p_filesz || phdr.p_filesz > CODE_TEXT_MAX ||
		    phdr.p_offset > size || phdr.p_filesz > size - phdr.p_offset ||
		    phdr.p_vaddr > INT64_MAX)
			continue;

		text->bytes = (const u8 *)file + phdr.p_offset;
		text->addr = phdr.p_vaddr;
		text->size = phdr.p_filesz;
		code_text__trim(text, elf);
		return text->addr;
	}
	return false;
}

/* Make room for as many more symbols as @data has entries of @type, and return their number. */
static size_t code_symbols__grow(struct code_symbols *symbols, Elf *elf, const Elf_Data *data,
				 Elf_Type type)
{
	size_t nr = data ? data->d_size / gelf_fsize(elf, type, 1, EV_CURRENT) : 0;
	void *grown = nr ? reallocarray(symbols->entries, symbols->nr + nr,
					sizeof(*symbols->entries)) : NULL;

	if (!grown)
		return 0;
	symbols->entries = grown;
	return nr;
}

static void code_text__add_funcs(struct code_text *text, Elf *elf, Elf_Scn *scn,
				 const GElf_Shdr *shdr)
{
	Elf_Data *data = elf_getdata(scn, NULL);
	size_t nr = code_symbols__grow(&text->funcs, elf, data, ELF_T_SYM);
	GElf_Sym sym;

	for (size_t i = 0; i < nr && gelf_getsym(data, i, &sym); i++) {
		int type = GELF_ST_TYPE(sym.st_info);
		const char *name;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || sym.st_shndx == SHN_UNDEF ||
		    !code_text__at(text, sym.st_value, sym.st_size))
			continue;

		name = elf_strptr(elf, shdr->sh_link, sym.st_name) ?: "";
		text->funcs.entries[text->funcs.nr++] = (struct code_symbol){
			.addr = sym.st_value,
			.end = sym.st_value + sym.st_size,
			.is_part = GELF_ST_BIND(sym.st_info) == STB_LOCAL && strstr(name, ".cold"),
			.never_returns = never_returns(name),
		};
	}
}

static bool get_relocation(Elf_Data *data, int i, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, i, rela);
	if (!gelf_getrel(data, i, &rel))
		return false;

	*rela = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

/* Note where the pointers between @got and @got_end will lead. */
static void code_text__add_slots(struct code_text *text, Elf *elf, Elf_Scn *scn,
				 const GElf_Shdr *shdr, u64 got, u64 got_end)
{
	Elf_Scn *symtab = elf_getscn(elf, shdr->sh_link);
	Elf_Data *data = elf_getdata(scn, NULL), *syms = elf_getdata(symtab, NULL);
	size_t nr = code_symbols__grow(&text->slots, elf, data,
				       shdr->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL);
	GElf_Shdr names;
	GElf_Rela rela;
	GElf_Sym sym;

	for (size_t i = 0; i < nr && get_relocation(data, i, &rela); i++) {
		struct code_symbol slot = { .addr = rela.r_offset };

		if (slot.addr < got || slot.addr >= got_end)
			continue;

		if (GELF_R_SYM(rela.r_info) && gelf_getshdr(symtab, &names) &&
		    gelf_getsym(syms, GELF_R_SYM(rela.r_info), &sym)) {
			slot.never_returns =
				never_returns(elf_strptr(elf, names.sh_link, sym.st_name) ?: "");
			if (GELF_ST_TYPE(sym.st_info) == STT_FUNC && sym.st_shndx != SHN_UNDEF)
				slot.target = sym.st_value;
		} else if (text->isa == &code_isa__x86_64 &&
			   GELF_R_TYPE(rela.r_info) == R_X86_64_RELATIVE) {
			/* Rust calls its own functions so. */
			slot.target = rela.r_addend;
		}
		text->slots.entries[text->slots.nr++] = slot;
	}
}

/* Of several names for one function, the one that says most comes last. */
static int cmp_symbols(const void *left, const void *right)
{
	const struct code_symbol *a = left, *b = right;

	if (a->addr != b->addr)
		return a->addr < b->addr ? -1 : 1;
	if (a->never_returns != b->never_returns)
		return a->never_returns - b->never_returns;
	return (a->end > b->end) - (a->end < b->end);
}

static void code_symbols__sort(struct code_symbols *symbols)
{
	if (!symbols->nr) {
		zfree(&symbols->entries);
		return;
	}
	qsort(symbols->entries, symbols->nr, sizeof(*symbols->entries), cmp_symbols);
	symbols->entries = reallocarray(symbols->entries, symbols->nr,
					sizeof(*symbols->entries)) ?: symbols->entries;
}

/* Find the hull of .got and .got.plt. i386's PLT counts from the latter, if there is one. */
static void code_text__find_got(struct code_text *text, Elf *elf, u64 *got, u64 *got_end)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		const char *name = elf_strptr(elf, names, shdr.sh_name) ?: "";

		if (!strstarts(name, ".got"))
			continue;

		*got = min_t(u64, *got, shdr.sh_addr);
		*got_end = max_t(u64, *got_end, shdr.sh_addr + shdr.sh_size);
		if (!text->got || !strcmp(name, ".got.plt"))
			text->got = shdr.sh_addr;
	}
}

bool code_text__init_elf(struct code_text *text, Elf *elf, u64 addr)
{
	GElf_Ehdr ehdr;

	memset(text, 0, sizeof(*text));
	text->isa = gelf_getehdr(elf, &ehdr) ? isa_of(&ehdr) : NULL;
	return text->isa && code_text__find_segment(text, elf, addr) &&
	       code_text__at(text, addr, 1);
}

void code_text__read_symbols(struct code_text *text, Elf *elf)
{
	u64 got = UINT64_MAX, got_end = 0;
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	code_text__find_got(text, elf, &got, &got_end);
	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if (shdr.sh_type == SHT_SYMTAB || shdr.sh_type == SHT_DYNSYM)
			code_text__add_funcs(text, elf, scn, &shdr);
		else if (shdr.sh_type == SHT_RELA || shdr.sh_type == SHT_REL)
			code_text__add_slots(text, elf, scn, &shdr, got, got_end);
	}
	code_symbols__sort(&text->funcs);
	code_symbols__sort(&text->slots);
}

void code_text__exit_elf(struct code_text *text)
{
	zfree(&text->funcs.entries);
	zfree(&text->slots.entries);
}
