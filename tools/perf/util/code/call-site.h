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

/*
 * Does the code from @start to @end have bytes that look like a jump to @target, or to an
 * address that is not known? It is searched and not decoded: either answer may be wrong.
 */
bool x86__seems_to_jump(const struct dso_image *image, u64 start, u64 end, u64 target);

/* The same as dso_image__call_before(), with the addresses of a process. */
enum call_kind maps__call_before(struct maps *maps, u64 ip, u64 *target);

#endif /* __PERF_CODE_CALL_SITE_H */
