// SPDX-License-Identifier: GPL-2.0
/* Recognise the call instruction before a return address. */
#include "code/call-site.h"

#include <elf.h>

#include "dso-image.h"
#include "map.h"
#include "maps.h"

enum call_kind dso_image__call_before(const struct dso_image *image, u64 addr, u64 *target)
{
	u64 unused;

	if (!dso_image__at(image, addr - 1, 1))
		return CALL_UNKNOWN;

	switch (image->e_machine) {
	case EM_X86_64:
	case EM_386:
		return x86__call_before(image, addr, target ?: &unused);
	case EM_AARCH64:
		return arm64__call_before(image, addr, target ?: &unused);
	default:
		return CALL_UNKNOWN;
	}
}

enum call_kind maps__call_before(struct maps *maps, u64 ip, u64 *target)
{
	struct map *map = maps__find(maps, ip - 1);
	const struct dso_image *image;
	enum call_kind kind;
	u64 bias = 0;

	image = map ? map__image(map, ip - 1, &bias) : NULL;
	map__put(map);

	kind = image ? dso_image__call_before(image, ip - bias, target) : CALL_UNKNOWN;
	if (kind == CALL_DIRECT && target)
		*target += bias;
	return kind;
}
