// SPDX-License-Identifier: GPL-2.0
#include "inlines/dso-dwarf.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/kernel.h>
#include <linux/string.h>

#include "binaries/search.h"
#include "build-id.h"
#include "debug.h"
#include "dso.h"
#include "inlines/inflate.h"
#include "path.h"
#include "symbol.h"

static bool has_servers(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	return servers && *servers;
}

/* Its search ends at debuginfod, for which a live recording cannot wait. */
static bool libdwfl_may_search(void)
{
	return symbol_conf.use_debuginfod || !has_servers();
}

/* Use the file at @fd as the dwz file, if it has the build id @id. Closes @fd. */
static bool try_alt(struct dso_dwarf *dd, int fd, const void *id, ssize_t id_size)
{
	Dwarf *alt = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);
	const void *found;

	if (alt && dwelf_elf_gnu_build_id(dwarf_getelf(alt), &found) == id_size &&
	    !memcmp(found, id, id_size) && !elf_cntl(dwarf_getelf(alt), ELF_C_FDREAD))
		dd->alt = alt;
	else
		dwarf_end(alt);

	if (fd >= 0)
		close(fd);
	return dd->alt;
}

static int open_regular(const char *path)
{
	return is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* libdw would find the dwz file by itself, but not under --symfs, and keep it open. */
static void load_alt(struct dso_dwarf *dd, struct dso *dso, Dwfl_Module *mod)
{
	char path[PATH_MAX], link[PATH_MAX], hex[SBUILD_ID_SIZE];
	const char *name, *main_file, *debug_file;
	char *found = NULL;
	struct build_id bid;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dd->dwarf, &name, &id);

	if (size <= 0 || size > BUILD_ID_SIZE)
		return;

	build_id__init(&bid, id, size);
	build_id__snprintf(&bid, hex, sizeof(hex));
	scnprintf(link, sizeof(link), "/usr/lib/debug/.build-id/%.2s/%s.debug", hex, hex + 2);
	symbol__join_symfs(path, link);
	if (try_alt(dd, open_regular(path), id, size))
		return;

	if (name[0] == '/') {
		scnprintf(link, sizeof(link), "%s", name);
	} else {
		scnprintf(path, sizeof(path), "%s", dso__long_name(dso));
		path__join(link, sizeof(link), dirname(path), name);
	}
	symbol__join_symfs(path, link);
	if (try_alt(dd, open_regular(path), id, size))
		return;

	if (!libdwfl_may_search())
		return;

	dwfl_module_info(mod, NULL, NULL, NULL, NULL, NULL, &main_file, &debug_file);
	try_alt(dd, dwfl_standard_find_debuginfo(mod, NULL, NULL, 0, debug_file ?: main_file,
						 name, 0, &found), id, size);
	free(found);
}

static int find_debuginfo(Dwfl_Module *mod, void **userdata, const char *name, Dwarf_Addr base,
			  const char *file, const char *link, GElf_Word crc, char **found)
{
	Dwarf_Addr dwarf_bias;

	/* Once there is a debug file, the request is for the dwz file: see load_alt(). */
	dwfl_module_info(mod, NULL, NULL, NULL, &dwarf_bias, NULL, NULL, NULL);
	if (dwarf_bias != (Dwarf_Addr)-1 || !libdwfl_may_search())
		return -1;

	return dwfl_standard_find_debuginfo(mod, userdata, name, base, file, link, crc, found);
}

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = find_debuginfo,
	.section_address = dwfl_offline_section_address,
	.find_elf = dwfl_build_id_find_elf,
};

/* What follows ".debug_" or ".zdebug_" in the name of @scn, or "". */
static const char *debug_section(Elf *elf, Elf_Scn *scn, GElf_Shdr *shdr)
{
	const char *name;
	size_t names;

	if (!gelf_getshdr(scn, shdr) || shdr->sh_type == SHT_NOBITS ||
	    elf_getshdrstrndx(elf, &names))
		return "";

	name = elf_strptr(elf, names, shdr->sh_name) ?: "";
	if (strstarts(name, ".debug_") || strstarts(name, ".zdebug_"))
		return strchr(name, '_') + 1;
	return "";
}

static bool has_debug_info(Elf *elf)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(elf, scn)) != NULL) {
		if (!strcmp(debug_section(elf, scn, &shdr), "info"))
			return true;
	}
	return false;
}

/*
 * libdw inflates every compressed section up front, unless it has no contents.
 * This changes only libdwfl's private mapping of the file.
 */
static void drop_unused_sections(Elf *elf)
{
	static const char * const unused[] = {
		"aranges", "frame", "loc", "loclists", "macinfo", "macro", "pubnames", "pubtypes",
	};
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(elf, scn)) != NULL) {
		const char *name = debug_section(elf, scn, &shdr);

		for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
			if (!strcmp(name, unused[i])) {
				shdr.sh_type = SHT_NOBITS;
				gelf_update_shdr(scn, &shdr);
			}
		}
	}
}

/* In a kernel module addresses count from .text, wherever libdwfl has put that. */
static u64 text_address(Elf *elf, GElf_Ehdr *ehdr)
{
	GElf_Shdr shdr;

	return elf_section_by_name(elf, ehdr, &shdr, ".text", NULL) ? shdr.sh_addr : 0;
}

/*
 * Load the DWARF in the file at @path. If it has none and @origin is given, let
 * libdwfl search as if the file were there, which includes asking debuginfod.
 * Returns -ENODATA for the right file without DWARF.
 */
static int try_file(struct dso_dwarf *dd, struct dso *dso, const char *path, const char *origin)
{
	Dwarf_Addr elf_bias, dwarf_bias;
	Dwfl_Module *mod;
	int err = -ENOENT;
	GElf_Ehdr ehdr;
	Elf *elf;
	int fd = open_regular(path);
	Dwarf_Off next_unit;

	if (fd < 0)
		return -ENOENT;

	/* On success libdwfl maps the file and closes the descriptor. */
	dd->dwfl = dwfl_begin(&callbacks);
	mod = dwfl_report_offline(dd->dwfl, path, origin ?: path, fd);
	if (!mod) {
		close(fd);
		goto out;
	}
	dwfl_report_end(dd->dwfl, NULL, NULL);

	elf = dwfl_module_getelf(mod, &elf_bias);
	if (!elf || !gelf_getehdr(elf, &ehdr))
		goto out;

	err = has_debug_info(elf) ? -EOPNOTSUPP : -ENODATA;
	if (err == -ENODATA && !origin)
		goto out;

	/* In a kernel module, libdwfl has yet to relocate the sections. */
	if (ehdr.e_type != ET_REL) {
		drop_unused_sections(elf);
		dd->inflated = elf__inflate_dwarf(elf);
	}

	dd->dwarf = dwfl_module_getdwarf(mod, &dwarf_bias);
	/* libdw skips a section that it cannot inflate, and opens the rest. */
	if (!dd->dwarf || dwarf_nextcu(dd->dwarf, 0, &next_unit, NULL, NULL, NULL, NULL)) {
		pr_debug("libdw finds no usable DWARF for %s\n", path);
		goto out;
	}

	dd->bias = ehdr.e_type == ET_REL ? text_address(elf, &ehdr) : elf_bias - dwarf_bias;
	load_alt(dd, dso, mod);
	if (dd->alt)
		dwarf_setalt(dd->dwarf, dd->alt);
	return 0;
out:
	dso_dwarf__exit(dd);
	return err;
}

struct dwarf_search {
	struct dso_dwarf *dd;
	struct dso *dso;
	int err;
	/* Where the binary was recorded from, and whether it is still there. */
	char origin[PATH_MAX];
	bool binary_in_place;
};

static bool try_candidate(const char *path, void *arg)
{
	struct dwarf_search *search = arg;

	search->err = try_file(search->dd, search->dso, path, /*origin=*/NULL);
	if (search->err == -ENODATA && !strcmp(path, search->origin))
		search->binary_in_place = true;
	return search->err != -ENOENT && search->err != -ENODATA;
}

int dso_dwarf__init(struct dso_dwarf *dd, struct dso *dso)
{
	struct dwarf_search search = { .dd = dd, .dso = dso };
	const char *path;
	int err;

	/* A vmlinux that the user named is not under --symfs. */
	if (dso__kernel(dso))
		strlcpy(search.origin, dso__long_name(dso), sizeof(search.origin));
	else
		symbol__join_symfs(search.origin, dso__long_name(dso));

	memset(dd, 0, sizeof(*dd));
	if (dso__search_files(dso, DSO_FILES__ALL, try_candidate, &search))
		return search.err;

	/* libdwfl would look in the same places, and then load libcurl for nothing. */
	if (search.binary_in_place && !symbol_conf.symfs[0] && !has_servers())
		return -ENOENT;

	/* The symbols may be from a file that is in none of those places, such as a vmlinux. */
	path = dso__symsrc_filename(dso) ?: search.origin;
	if (!dso__owns_file(dso, path))
		return -ENOENT;

	err = try_file(dd, dso, path, search.origin);
	return err == -ENODATA ? -ENOENT : err;
}

void dso_dwarf__exit(struct dso_dwarf *dd)
{
	dwfl_end(dd->dwfl);
	dwarf_end(dd->alt);
	free(dd->inflated);
	memset(dd, 0, sizeof(*dd));
}
