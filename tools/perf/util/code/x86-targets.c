// SPDX-License-Identifier: GPL-2.0
/* A hash table, per file, from the target of a direct branch to the branch. */
#include "code/x86-targets.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "dso-image.h"

#define OP_CALL		0xe8
#define OP_JUMP		0xe9
#define BRANCH_LEN	5
/* There is about one branch in this many bytes of code. */
#define BYTES_PER_BUCKET	64

/**
 * struct branch_index - The branches of the segment that holds a file's code.
 * @code: The segment's contents.
 * @addr: Its address.
 * @size: Its length.
 * @bits: There are 2 to the @bits buckets.
 * @words: Where each bucket ends in the list that follows, of offsets into @code.
 */
struct branch_index {
	const u8 *code;
	u64 addr;
	u32 size, bits;
	u32 words[];
};

/* The offset that the branch at @offset leads to; the size of the code if there is none. */
static u32 branch_index__target(const struct branch_index *index, u32 offset)
{
	const u8 *insn = index->code + offset;

	if (*insn != OP_CALL && *insn != OP_JUMP)
		return index->size;
	return min(offset + BRANCH_LEN + get_unaligned_le32(insn + 1), index->size);
}

/* Count each branch in its bucket. With a @list, put it where the count was. */
static u32 branch_index__scan(struct branch_index *index, u32 *list)
{
	u32 nr = 0;

	for (u32 offset = 0; offset + BRANCH_LEN <= index->size; offset++) {
		u32 target = branch_index__target(index, offset), *count;

		if (target == index->size)
			continue;

		count = &index->words[hash_32(target, index->bits)];
		if (list)
			list[*count] = offset;
		++*count;
		nr++;
	}
	return nr;
}

static bool find_code(const struct dso_image *image, struct branch_index *index)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
		if (phdr.p_type != PT_LOAD || !(phdr.p_flags & PF_X) ||
		    phdr.p_filesz <= index->size || phdr.p_filesz > INT32_MAX)
			continue;

		index->code = dso_image__at(image, phdr.p_vaddr, phdr.p_filesz);
		index->addr = phdr.p_vaddr;
		index->size = phdr.p_filesz;
	}
	return index->code;
}

static struct branch_index *branch_index__new(const struct dso_image *image)
{
	struct branch_index head = { .bits = 1 }, *index, *grown;
	u32 nr_buckets, nr, start = 0;

	if (!find_code(image, &head))
		return NULL;
	while (head.size >> head.bits > BYTES_PER_BUCKET)
		head.bits++;

	nr_buckets = 1U << head.bits;
	index = calloc(1, sizeof(*index) + sizeof(u32) * nr_buckets);
	if (!index)
		return NULL;

	*index = head;
	nr = branch_index__scan(index, NULL);
	grown = realloc(index, sizeof(*index) + sizeof(u32) * ((size_t)nr_buckets + nr));
	if (!grown) {
		free(index);
		return NULL;
	}

	for (u32 i = 0; i < nr_buckets; i++) {
		u32 count = grown->words[i];

		grown->words[i] = start;
		start += count;
	}
	branch_index__scan(grown, grown->words + nr_buckets);
	return grown;
}

void branch_iter__init(struct branch_iter *iter, const struct dso_image *image, u64 target)
{
	const struct branch_index *index;
	const u32 *list;
	u32 bucket;

	/* The index is a cache: the image is the same file with or without it. */
	if (!image->branches)
		((struct dso_image *)image)->branches = branch_index__new(image);

	*iter = (struct branch_iter){ .image = image, .target = target };
	index = image->branches;
	if (!index || target - index->addr >= index->size)
		return;

	list = index->words + (1U << index->bits);
	bucket = hash_32(target - index->addr, index->bits);
	iter->pos = list + (bucket ? index->words[bucket - 1] : 0);
	iter->end = list + index->words[bucket];
}

bool branch_iter__next(struct branch_iter *iter, u64 *next, bool *is_call)
{
	const struct branch_index *index = iter->image->branches;

	while (iter->pos != iter->end) {
		u32 offset = *iter->pos++;

		if (index->addr + branch_index__target(index, offset) == iter->target) {
			*next = index->addr + offset + BRANCH_LEN;
			*is_call = index->code[offset] == OP_CALL;
			return true;
		}
	}
	return false;
}
