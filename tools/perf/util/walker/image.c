// SPDX-License-Identifier: GPL-2.0
#include "walker/image.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "sample.h"
#include "unwind-cfi/dump.h"
#include "walker/store.h"

#define WORD	sizeof(u64)

#define walk_record__for_each_piece(record, piece)					\
	for (piece = (const void *)(record)->data;					\
	     (const void *)piece < (const void *)(record)->data + (record)->size;	\
	     piece = (const void *)piece->data + piece->size)

void stack_image__exit(struct stack_image *image)
{
	zfree(&image->data);
	image->alloc = 0;
}

/* Make holes of all the words that the bytes from @start to @end have a part in. */
static void stack_image__punch(struct stack_image *image, size_t start, size_t end)
{
	start = round_down(start, WORD);
	memset(image->data + start, UNWIND_DUMP_HOLE & 0xff, round_up(end, WORD) - start);
}

static int stack_image__grow(struct stack_image *image, size_t size)
{
	size_t old = image->alloc;
	char *data;

	if (size <= old)
		return 0;

	size = round_up(size + size / 4, WORD);
	data = realloc(image->data, size);
	if (!data)
		return -ENOMEM;

	image->data = data;
	image->alloc = size;
	stack_image__punch(image, old, size);
	return 0;
}

/* Find the part of @piece that is not below the stack pointer. Returns false if there is none. */
static bool walk_piece__span(const struct walk_piece *piece, size_t *start, size_t *end)
{
	s64 last = (s64)piece->offset + piece->size;

	*start = max(piece->offset, 0);
	*end = last;
	return last > 0;
}

int stack_image__draw(struct stack_image *image, const struct kernel_walk *walk,
		      const struct stack_dump *top, struct stack_dump *dump)
{
	size_t top_size = round_down(top->size, WORD), size = top_size, start, end, last_end = 0;
	const struct walk_record *record;
	const struct walk_piece *piece;

	if (stack_image__grow(image, top_size + WORD))
		return -ENOMEM;

	list_for_each_entry(record, &walk->records, node) {
		walk_record__for_each_piece(record, piece) {
			const void *data = record->page ? record->page->data : piece->data;

			if (!walk_piece__span(piece, &start, &end))
				continue;
			if (stack_image__grow(image, end))
				return -ENOMEM;

			memcpy(image->data + start, data + start - piece->offset, end - start);
			/* Pages cut the words of an unaligned stack, and half a word is none. */
			if (start != last_end && (start | last_end) % WORD) {
				stack_image__punch(image, last_end, last_end);
				stack_image__punch(image, start, start);
			}
			last_end = end;
			size = max(size, end);
		}
	}

	if (top_size)
		memcpy(image->data, top->data, top_size);
	dump->data = image->data;
	dump->size = size;
	return 0;
}

void stack_image__erase(struct stack_image *image, const struct kernel_walk *walk,
			const struct stack_dump *top)
{
	const struct walk_record *record;
	const struct walk_piece *piece;
	size_t start, end;

	stack_image__punch(image, 0, top->size);
	list_for_each_entry(record, &walk->records, node) {
		walk_record__for_each_piece(record, piece) {
			if (walk_piece__span(piece, &start, &end))
				stack_image__punch(image, start, end);
		}
	}
}
