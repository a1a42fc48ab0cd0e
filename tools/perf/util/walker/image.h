/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALKER_IMAGE_H
#define __PERF_WALKER_IMAGE_H

#include <stddef.h>
#include <linux/types.h>

struct kernel_walk;
struct stack_dump;

/**
 * struct stack_image - Memory in which a walk is laid out as a dump. It starts as zeroes.
 * @data: Between two samples, every word is an UNWIND_DUMP_HOLE.
 * @alloc: Its size in bytes.
 */
struct stack_image {
	char *data;
	size_t alloc;
};

void stack_image__exit(struct stack_image *image);

/**
 * stack_image__draw - Make a dump that has holes where the kernel has sent nothing.
 * @image: Where.
 * @walk: The pieces.
 * @top: The sample's own, short dump.
 * @dump: The result, which lasts until stack_image__erase().
 *
 * This and erasing take time for the pieces, and none for the holes.
 *
 * Return: 0 or -ENOMEM.
 */
int stack_image__draw(struct stack_image *image, const struct kernel_walk *walk,
		      const struct stack_dump *top, struct stack_dump *dump);

/* Undo stack_image__draw() of the same arguments. */
void stack_image__erase(struct stack_image *image, const struct kernel_walk *walk,
			const struct stack_dump *top);

#endif /* __PERF_WALKER_IMAGE_H */
