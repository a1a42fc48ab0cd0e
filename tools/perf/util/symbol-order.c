// SPDX-License-Identifier: GPL-2.0
#include "symbol-order.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/zalloc.h>

#define DIGIT_BITS	10
#define NR_DIGITS	(1 << DIGIT_BITS)
/* Only this much of an address is sorted by. An error in the order costs time, and no more. */
#define FIRST_BIT	2
#define END_BIT		32

static u32 digit(u32 addr, int shift)
{
	return (addr >> shift) % NR_DIGITS;
}

/* One pass of a radix sort: qsort() would cost a third of what the order saves. */
static void sort_by_digit(u32 *to, const u32 *from, const u32 *addrs, u32 nr, int shift)
{
	u32 start[NR_DIGITS + 1] = {};

	for (u32 i = 0; i < nr; i++)
		start[digit(addrs[i], shift) + 1]++;
	for (u32 i = 0; i < NR_DIGITS; i++)
		start[i + 1] += start[i];
	for (u32 i = 0; i < nr; i++)
		to[start[digit(addrs[from[i]], shift)]++] = from[i];
}

u32 *elf_symtab__order(Elf_Data *syms, u32 nr)
{
	u32 *order = calloc(nr, sizeof(*order));
	u32 *spare = calloc(nr, sizeof(*spare));
	u32 *addrs = calloc(nr, sizeof(*addrs));
	GElf_Sym sym;

	if (!order || !spare || !addrs) {
		zfree(&order);
		goto out;
	}

	for (u32 i = 0; i < nr; i++) {
		addrs[i] = gelf_getsym(syms, i, &sym) ? sym.st_value : 0;
		order[i] = i;
	}
	for (int shift = FIRST_BIT; shift < END_BIT; shift += DIGIT_BITS) {
		memcpy(spare, order, nr * sizeof(*order));
		sort_by_digit(order, spare, addrs, nr, shift);
	}
out:
	free(spare);
	free(addrs);
	return order;
}
