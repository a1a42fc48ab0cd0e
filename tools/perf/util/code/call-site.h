/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_CALL_SITE_H
#define __PERF_CODE_CALL_SITE_H

#include <linux/types.h>

struct dso_image;
struct maps;

enum call_kind {
	CALL_NONE,
	CALL_DIRECT,
	CALL_INDIRECT,
	/* The code cannot be read, or its architecture is not known. */
	CALL_UNKNOWN,
};

/**
 * dso_image__call_before - Could an address be a return address?
 * @image: The file.
 * @addr: The address, as the file was linked.
 * @target: Where a direct call leads. May be NULL.
 *
 * x86 code cannot be decoded backwards for certain, so other bytes can pass
 * for a call. A call is never missed.
 *
 * Return: The kind of call that ends at @addr.
 */
enum call_kind dso_image__call_before(const struct dso_image *image, u64 addr, u64 *target);

/* The same for each architecture. @target is not NULL. */
enum call_kind x86__call_before(const struct dso_image *image, u64 addr, u64 *target);
enum call_kind arm64__call_before(const struct dso_image *image, u64 addr, u64 *target);

/* The same, with the addresses of a process. */
enum call_kind maps__call_before(struct maps *maps, u64 ip, u64 *target);

#endif /* __PERF_CODE_CALL_SITE_H */
