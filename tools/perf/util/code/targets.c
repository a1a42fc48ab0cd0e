// SPDX-License-Identifier: GPL-2.0
/* A hash table, per file, from the target of a direct branch to the branch. */
#include "code/targets.h"

#include <elf.h>
#include <stdlib.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "dso-image.h"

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

static bool scan_from(const struct dso_image *image, struct branch_scan *scan, u32 from)
{
	if (image->e_machine == EM_AARCH64)
		return arm64__scan_branches(scan, from);
	return x86__scan_branches(scan, from);
}

/* What looks like an x86 branch may be part of another instruction, and overlap a real one. */
#define for_each_branch(image, scan)						\
	for (bool found = scan_from(image, scan, 0); found;			\
	     found = scan_from(image, scan, (scan)->start + 1))

static u32 branch_index__bucket(const struct branch_index *index, u32 target)
{
	return hash_32(target, index->bits);
}

/* A branch, on its way into the index. */
struct branch {
	u32 start, bucket;
};

/* List the branches that stay within the code. Returns NULL if none do, or on failure. */
static struct branch *branch_index__scan(const struct branch_index *index,
					 const struct dso_image *image, u32 *nr)
{
	struct branch_scan scan = { .code = index->code, .size = index->size };
	struct branch *list = NULL;
	size_t alloc = 0;

	*nr = 0;
	for_each_branch(image, &scan) {
		if (scan.target < 0 || scan.target >= index->size)
			continue;

		if (*nr == alloc) {
			struct branch *grown;

			alloc = alloc ? 2 * alloc : 1UL << index->bits;
			grown = reallocarray(list, alloc, sizeof(*list));
			if (!grown) {
				free(list);
				return NULL;
			}
			list = grown;
		}
		list[*nr].start = scan.start;
		list[(*nr)++].bucket = branch_index__bucket(index, scan.target);
	}
	return list;
}

u64 dso_image__code_size(const struct dso_image *image)
{
	return image->code && image->code->size <= INT32_MAX ? image->code->size : 0;
}

static struct branch_index *branch_index__new(const struct dso_image *image)
{
	struct branch_index head = { .size = dso_image__code_size(image), .bits = 1 }, *index;
	u32 nr_buckets, nr, start = 0;
	struct branch *branches;

	if (!head.size)
		return NULL;

	head.code = image->bytes + image->code->offset;
	head.addr = image->code->addr;
	while (head.size >> head.bits > BYTES_PER_BUCKET)
		head.bits++;

	nr_buckets = 1U << head.bits;
	branches = branch_index__scan(&head, image, &nr);
	if (nr && !branches)
		return NULL;

	index = zalloc(sizeof(*index) + sizeof(u32) * ((size_t)nr_buckets + nr));
	if (!index)
		goto out;

	/* Each word counts its bucket's branches, then has their start, and at last their end. */
	*index = head;
	for (u32 i = 0; i < nr; i++)
		index->words[branches[i].bucket]++;
	for (u32 i = 0; i < nr_buckets; i++) {
		u32 count = index->words[i];

		index->words[i] = start;
		start += count;
	}
	for (u32 i = 0; i < nr; i++)
		index->words[nr_buckets + index->words[branches[i].bucket]++] = branches[i].start;
out:
	free(branches);
	return index;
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
	bucket = branch_index__bucket(index, target - index->addr);
	iter->pos = list + (bucket ? index->words[bucket - 1] : 0);
	iter->end = list + index->words[bucket];
}

bool branch_iter__next(struct branch_iter *iter, u64 *next, bool *is_call)
{
	const struct branch_index *index = iter->image->branches;
	struct branch_scan scan;

	if (!iter->end)
		return false;

	scan = (struct branch_scan){ .code = index->code, .size = index->size };
	while (iter->pos != iter->end) {
		if (scan_from(iter->image, &scan, *iter->pos++) &&
		    index->addr + scan.target == iter->target) {
			*next = index->addr + scan.next;
			*is_call = scan.is_call;
			return true;
		}
	}

	if (iter->image->e_machine == EM_AARCH64 ||
	    !x86__scan_short_jumps(&scan, iter->near, iter->target - index->addr))
		return false;

	iter->near = scan.start + 1;
	*next = index->addr + scan.next;
	*is_call = false;
	return true;
}

unsigned int dso_image__find_calls(const struct dso_image *image, u64 start, u64 end, u64 target,
				   u64 *ras, unsigned int max)
{
	struct branch_scan scan = { .size = min_t(u64, end - start, INT32_MAX) };
	unsigned int nr = 0;

	scan.code = dso_image__at(image, start, scan.size);
	if (!scan.code)
		return 0;

	for_each_branch(image, &scan) {
		if (!scan.is_call || start + scan.target != target)
			continue;
		if (nr < max)
			ras[nr] = start + scan.next;
		nr++;
	}
	return nr;
}
