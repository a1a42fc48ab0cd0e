// SPDX-License-Identifier: GPL-2.0
package main

/*
#include <stdlib.h>

static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }

static void sort_some(void)
{
	int numbers[1000];

	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < 1000; i++)
			numbers[i] = i * 7919 % 1009;
		qsort(numbers, 1000, sizeof(*numbers), compare);
	}
}
*/
import "C"

func init() { inC = func() { C.sort_some() } }
