/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DSO_IMAGE_H
#define __PERF_DSO_IMAGE_H

#include <stdbool.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct dso;
struct Elf;
struct map;
struct maps;

/**
 * struct dso_image - The ELF file that a process had mapped.
 * @elf: The file, mapped or read into memory. It holds no descriptor.
 * @path: Where it was found; NULL for the running kernel's vdso.
 * @bytes: Its contents.
 * @size: The length of @bytes.
 * @entry: Its entry point.
 * @start: The lowest address of its segments, rounded down to their alignment.
 * @end: The address past its last segment.
 * @code: The largest of @segments that can be executed, or NULL.
 * @branches: An index of its direct calls and jumps, for whoever needs one to
 *	build. It is freed with the image.
 * @e_machine: Its architecture.
 * @nr_segments: The length of @segments.
 * @segments: Its loadable segments.
 *
 * Addresses are those that the file was linked at.
 */
struct dso_image {
	struct Elf *elf;
	char *path;
	const u8 *bytes;
	size_t size;
	u64 entry, start, end;
	const struct image_segment *code;
	struct branch_index *branches;
	u16 e_machine;
	unsigned int nr_segments;
	struct image_segment {
		u64 offset, size, addr;
	} segments[];
};

#ifdef HAVE_LIBELF_SUPPORT
/*
 * Files up to this size are read rather than mapped. It is for live tools, under
 * which a file may be overwritten: that would change its rules, or raise SIGBUS.
 */
extern u64 dso_image__copy_up_to;

/**
 * dso__image - Find the file that a user space dso was recorded from.
 * @dso: The dso, which owns the result.
 *
 * Return: NULL if there is no such file. One whose build ID differs from the
 * recorded one is never returned.
 */
const struct dso_image *dso__image(struct dso *dso);
void dso__free_image(struct dso *dso);

/**
 * dso__debug_image - Find the binary or debug file that has a section.
 * @dso: The dso.
 * @section: The section's name.
 *
 * Return: The file, to be passed to dso_image__delete(), or NULL.
 */
struct dso_image *dso__debug_image(struct dso *dso, const char *section);
void dso_image__delete(struct dso_image *image);

/* The section that is called @name and has contents, or NULL. */
struct Elf_Scn *dso_image__section(const struct dso_image *image, const char *name);

/* Is @addr in the section that is called @name? Then set @offset to how far in. */
bool dso_image__in_section(const struct dso_image *image, const char *name, u64 addr, u64 *offset);

/* The @len bytes that are loaded at @addr, or NULL. */
const u8 *dso_image__at(const struct dso_image *image, u64 addr, size_t len);

/* The image behind @map, and in @bias what loading added to the addresses near @ip. */
const struct dso_image *map__image(struct map *map, u64 ip, u64 *bias);

/* Read a process's memory from the file that it had mapped there. */
bool maps__read_image(struct maps *maps, u64 addr, void *buf, size_t len);
#else
static inline const struct dso_image *dso__image(struct dso *dso __maybe_unused)
{
	return NULL;
}

static inline void dso__free_image(struct dso *dso __maybe_unused) {}

static inline bool dso_image__in_section(const struct dso_image *image __maybe_unused,
					 const char *name __maybe_unused, u64 addr __maybe_unused,
					 u64 *offset __maybe_unused)
{
	return false;
}

static inline const u8 *dso_image__at(const struct dso_image *image __maybe_unused,
				      u64 addr __maybe_unused, size_t len __maybe_unused)
{
	return NULL;
}

static inline const struct dso_image *map__image(struct map *map __maybe_unused,
						 u64 ip __maybe_unused, u64 *bias __maybe_unused)
{
	return NULL;
}
#endif

static inline bool dso_image__has_bytes(const struct dso_image *image, u64 addr, const char *bytes,
					size_t len)
{
	const u8 *found = dso_image__at(image, addr, len);

	return found && !memcmp(found, bytes, len);
}

/* Are the bytes of the string literal @code loaded at @addr? */
#define dso_image__has_code(image, addr, code) \
	dso_image__has_bytes(image, addr, code, sizeof(code) - 1)

#endif /* __PERF_DSO_IMAGE_H */
