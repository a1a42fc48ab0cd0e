// SPDX-License-Identifier: GPL-2.0
package main

/*
#include <stdlib.h>

static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }

static void sort_some(void)
{
	int numbers[20000];

	for (int i = 0; i < 20000; i++)
		numbers[i] = i * 7919 % 20011;
	qsort(numbers, 20000, sizeof(*numbers), compare);
}
*/
import "C"

func init() { inC = func() { C.sort_some() } }
