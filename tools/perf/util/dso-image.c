// SPDX-License-Identifier: GPL-2.0
/* Find the very file that a dso was recorded from, and keep it in memory. */
#include "dso-image.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "binaries/fetch.h"
#include "binaries/search.h"
#include "build-id.h"
#include "dso.h"
#include "map.h"
#include "maps.h"
#include "vdso.h"

u64 dso_image__copy_up_to;

static struct dso_image *dso_image__new(Elf *elf)
{
	struct dso_image *image;
	GElf_Ehdr ehdr;
	GElf_Phdr phdr;
	size_t nr;

	if (!gelf_getehdr(elf, &ehdr) || elf_getphdrnum(elf, &nr))
		return NULL;

	image = zalloc(sizeof(*image) + nr * sizeof(*image->segments));
	if (!image)
		return NULL;

	image->elf = elf;
	image->bytes = (const u8 *)elf_rawfile(elf, &image->size);
	image->entry = ehdr.e_entry;
	image->e_machine = ehdr.e_machine;

	for (size_t i = 0; i < nr; i++) {
		struct image_segment *segment = &image->segments[image->nr_segments];

		if (!gelf_getphdr(elf, i, &phdr) || phdr.p_type != PT_LOAD ||
		    phdr.p_offset > image->size)
			continue;
		if (!image->nr_segments)
			image->start = round_down(phdr.p_vaddr, phdr.p_align ?: 1);
		image->end = phdr.p_vaddr + phdr.p_memsz;
		image->nr_segments++;
		*segment = (struct image_segment){
			.offset = phdr.p_offset,
			.size = min_t(u64, phdr.p_filesz, image->size - phdr.p_offset),
			.addr = phdr.p_vaddr,
		};
		if ((phdr.p_flags & PF_X) && segment->size > (image->code ? image->code->size : 0))
			image->code = segment;
	}
	return image;
}

void dso_image__delete(struct dso_image *image)
{
	if (!image)
		return;

	elf_end(image->elf);
	free(image->branches);
	free(image->path);
	free(image);
}

static struct dso_image *dso_image__open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct dso_image *image = NULL;
	struct stat st;
	bool copy;
	Elf *elf;

	if (fd < 0)
		return NULL;

	copy = !fstat(fd, &st) && (u64)st.st_size <= dso_image__copy_up_to;
	elf = elf_begin(fd, copy ? ELF_C_READ : ELF_C_READ_MMAP, NULL);
	if (!elf_cntl(elf, ELF_C_FDREAD))
		image = dso_image__new(elf);
	close(fd);

	if (image)
		image->path = strdup(path);
	else
		elf_end(elf);
	return image;
}

struct image_search {
	/* The section that the file must have, or NULL. */
	const char *section;
	struct dso_image *found;
};

static bool try_image(const char *path, void *arg)
{
	struct dso_image *image = dso_image__open(path);
	struct image_search *search = arg;

	if (image && (!search->section || dso_image__section(image, search->section)))
		search->found = image;
	else
		dso_image__delete(image);
	return search->found;
}

static struct dso_image *dso__find_image(struct dso *dso, enum dso_files which, const char *section)
{
	struct image_search search = { .section = section };

	elf_version(EV_CURRENT);
	dso__search_files(dso, which, try_image, &search);
	return search.found;
}

/* A recording's vdso has no path, and the build ID cache may lack it. */
static struct dso_image *dso__open_running_vdso(struct dso *dso)
{
	unsigned long start = getauxval(AT_SYSINFO_EHDR);
	ElfW(Ehdr) *ehdr = (void *)start;
	const struct build_id *bid = dso__bid(dso);
	struct dso_image *image;
	size_t size;
	Elf *elf;

	if (!ehdr || !dso__has_build_id(dso))
		return NULL;

	size = ehdr->e_shoff + ehdr->e_shnum * ehdr->e_shentsize;
	if (!memmem(ehdr, size, bid->data, bid->size))
		return NULL;

	elf = elf_memory((char *)ehdr, size);
	image = dso_image__new(elf);
	if (!image)
		elf_end(elf);
	return image;
}

const struct dso_image *dso__image(struct dso *dso)
{
	struct dso_image *image = RC_CHK_ACCESS(dso)->image;

	if (!image) {
		image = dso__find_image(dso, DSO_FILES__BINARY, /*section=*/NULL);
		if (!image && dso__fetch_binary(dso))
			image = dso__find_image(dso, DSO_FILES__BINARY, /*section=*/NULL);
		if (!image && dso__is_vdso(dso))
			image = dso__open_running_vdso(dso);
		RC_CHK_ACCESS(dso)->image = image ?: ERR_PTR(-ENOENT);
	}
	return IS_ERR(image) ? NULL : image;
}

void dso__free_image(struct dso *dso)
{
	if (!IS_ERR(RC_CHK_ACCESS(dso)->image))
		dso_image__delete(RC_CHK_ACCESS(dso)->image);
	RC_CHK_ACCESS(dso)->image = NULL;
}

struct dso_image *dso__debug_image(struct dso *dso, const char *section)
{
	struct dso_image *image = dso__find_image(dso, DSO_FILES__ALL, section);

	if (!image)
		dso__miss_debug_file(dso);
	return image;
}

Elf_Scn *dso_image__section(const struct dso_image *image, const char *name)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return NULL;

	while ((scn = elf_nextscn(image->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		const char *found = elf_strptr(image->elf, names, shdr.sh_name);

		if (!found || shdr.sh_type == SHT_NOBITS)
			continue;
		if (!strcmp(found, name))
			return scn;
		/* Older linkers rename .debug_* to .zdebug_* when they compress it. */
		if (strstarts(found, ".z") && !strcmp(found + strlen(".z"), name + strlen(".")))
			return scn;
	}
	return NULL;
}

bool dso_image__in_section(const struct dso_image *image, const char *name, u64 addr, u64 *offset)
{
	GElf_Shdr shdr;

	if (!gelf_getshdr(dso_image__section(image, name), &shdr))
		return false;

	*offset = addr - shdr.sh_addr;
	return *offset < shdr.sh_size;
}

const u8 *dso_image__at(const struct dso_image *image, u64 addr, size_t len)
{
	for (unsigned int i = 0; i < image->nr_segments; i++) {
		const struct image_segment *seg = &image->segments[i];
		u64 offset = addr - seg->addr;

		if (offset < seg->size && len <= seg->size - offset)
			return image->bytes + seg->offset + offset;
	}
	return NULL;
}

const struct dso_image *map__image(struct map *map, u64 ip, u64 *bias)
{
	const struct dso_image *image;
	u64 offset = map__dso_map_ip(map, ip);

	if (map__mapping_type(map) != MAPPING_TYPE__DSO || !map__dso(map))
		return NULL;

	image = dso__image(map__dso(map));
	if (!image)
		return NULL;

	/* Each segment may have its own distance between offsets and addresses. */
	*bias = ip - offset;
	for (unsigned int i = 0; i < image->nr_segments; i++) {
		const struct image_segment *seg = &image->segments[i];

		if (offset - seg->offset < seg->size) {
			*bias -= seg->addr - seg->offset;
			break;
		}
	}
	return image;
}

bool maps__read_image(struct maps *maps, u64 addr, void *buf, size_t len)
{
	struct map *map = maps__find(maps, addr);
	const struct dso_image *image;
	u64 bias, offset;
	bool ok;

	if (!map)
		return false;

	image = map__image(map, addr, &bias);
	offset = map__dso_map_ip(map, addr);
	ok = image && offset < image->size && len <= image->size - offset;
	if (ok)
		memcpy(buf, image->bytes + offset, len);
	map__put(map);
	return ok;
}
