/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_JSON_H
#define __PERF_STITCH_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

#include "json-string.h"

/**
 * struct json - A JSON object being written. Starts zeroed, but for the first two.
 * @fp: Where to.
 * @max_items: For the caller: how long its lists may be.
 * @depth: How many objects are open.
 * @empty: The innermost has no member yet.
 */
struct json {
	FILE *fp;
	size_t max_items;
	int depth;
	bool empty;
};

/* Start a member, whose value the caller then writes. */
void json__key(struct json *json, const char *key);
void json__number(struct json *json, const char *key, u64 value);
void json__string(struct json *json, const char *key, const char *value);

/* Start a member that is a list, which the caller closes. */
void json__open_list(struct json *json, const char *key);

/* Open an object. @key is NULL for one that is no member of another. */
void json__open(struct json *json, const char *key);
/* Open the object that is item @index of a list, on a line of its own. */
void json__open_item(struct json *json, size_t index);
void json__close(struct json *json);

#endif /* __PERF_STITCH_JSON_H */
