// SPDX-License-Identifier: GPL-2.0
#include "waits/kernel-stack.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <symbol/kallsyms.h>

/* In place of an address: several functions have this name. */
#define AMBIGUOUS	((void *)1)

static u64 name_key(const char *name, size_t len)
{
	u64 key = 0;

	while (len--)
		key = u64_map__key(key, *name++);
	return key;
}

static int add_function(void *map, const char *name, char type, u64 start)
{
	/* A module's name follows a tab. */
	u64 key = name_key(name, strcspn(name, "\t"));

	/* Without the right to see them, all addresses are 0. */
	if (!kallsyms__is_function(type) || !start)
		return 0;
	return u64_map__set(map, key, u64_map__find(map, key) ? AMBIGUOUS :
								(void *)(uintptr_t)start);
}

void kernel_functions__exit(struct kernel_functions *functions)
{
	u64_map__exit(&functions->by_name);
}

/* The address of the frame in @line, such as "[<0>] do_nanosleep+0x6e/0x170", or 0. */
static u64 kernel_functions__find(const struct kernel_functions *functions, const char *line)
{
	int start, end;
	void *function;
	u64 offset;

	if (sscanf(line, "%*s %n%*[^+\n]%n+%" SCNx64 "/", &start, &end, &offset) != 1)
		return 0;

	function = u64_map__find(&functions->by_name, name_key(line + start, end - start));
	return function && function != AMBIGUOUS ? (uintptr_t)function + offset : 0;
}

unsigned int kernel_functions__resolve(struct kernel_functions *functions, const char *text,
				       u64 *ips, unsigned int max)
{
	unsigned int nr = 0;
	const char *end;

	if (*text && !functions->is_read) {
		functions->is_read = true;
		if (kallsyms__parse("/proc/kallsyms", &functions->by_name, add_function))
			u64_map__exit(&functions->by_name);
	}

	/*
	 * The first frames may go, as the scheduler's own have. A gap further out would
	 * make a caller of a function that is none.
	 */
	for (; nr < max && (end = strchr(text, '\n')); text = end + 1) {
		ips[nr] = kernel_functions__find(functions, text);
		nr = ips[nr] ? nr + 1 : 0;
	}
	return nr;
}
