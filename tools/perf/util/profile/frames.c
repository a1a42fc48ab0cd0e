// SPDX-License-Identifier: GPL-2.0
#include "profile/frames.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "build-id.h"
#include "callchain-marks.h"
#include "callchain.h"
#include "dso.h"
#include "jit/generated.h"
#include "map.h"
#include "profile/names.h"
#include "stitch/findings.h"
#include "strbuf.h"
#include "symbol.h"

static int profile__add_function(struct profile *profile, const char *name,
				 enum function_kind kind, const char *dso)
{
	int name_index = profile__add_string(profile, name);
	int dso_index = profile__add_string(profile, dso);
	const struct profile_function function = {
		.name = name_index,
		.kind = kind,
		.scope = profile->opts.by_name ? 0 : dso_index,
	};
	int index;

	if (name_index < 0 || dso_index < 0)
		return -ENOMEM;

	index = intern_table__add(&profile->functions, &function);
	if (index >= 0)
		profile__function(profile, index)->dso = dso_index;
	return index;
}

int profile__add_stand_in(struct profile *profile, const char *name, enum function_kind kind,
			  const char *dso)
{
	int function = profile__add_function(profile, name, kind, dso);
	const struct profile_frame frame = { .function = function };

	return function < 0 ? function : intern_table__add(&profile->frames, &frame);
}

static enum function_kind dso__function_kind(const struct dso *dso)
{
	if (dso && dso__kernel(dso))
		return FUNCTION_KERNEL;
	return dso__is_generated(dso) ? FUNCTION_GENERATED : FUNCTION_USER;
}

static int profile__name_code(const struct profile *profile,
			      const struct callchain_cursor_node *node, const struct dso *dso,
			      struct strbuf *name)
{
	const char *file = dso ? dso__short_name(dso) : "unknown";

	if (callchain_cursor_node__has_name(node)) {
		const char *symbol = node->ms.sym->name;

		return strbuf_add(name, symbol, profile->opts.by_name ?
				  name__without_clones(symbol) : strlen(symbol));
	}

	/* The name of such a file has the process's ID in it. */
	if (profile->opts.by_name && dso__is_generated(dso))
		file = "generated code";
	return strbuf_addf(name, *file == '[' ? "%s" : "[%s]", file);
}

static int profile__add_code(struct profile *profile, const struct callchain_cursor_node *node)
{
	const struct dso *dso = node->ms.map ? map__dso(node->ms.map) : NULL;
	struct strbuf name = STRBUF_INIT;
	int function;

	function = profile__name_code(profile, node, dso, &name) ?:
		   profile__add_function(profile, name.buf, dso__function_kind(dso),
					 dso ? dso__name(dso) : "");
	strbuf_release(&name);
	return function;
}

static int profile__add_mapping(struct profile *profile, const struct map *map)
{
	const struct dso *dso = map__dso(map);
	char hex[SBUILD_ID_SIZE] = "";
	int path, build_id;

	if (dso__has_build_id(dso))
		build_id__snprintf(dso__bid(dso), hex, sizeof(hex));

	path = profile__add_string(profile, dso__name(dso));
	build_id = profile__add_string(profile, hex);
	if (path < 0 || build_id < 0)
		return -ENOMEM;

	return intern_table__add(&profile->mappings, &(struct profile_mapping){
		.start = map__start(map),
		.end = map__end(map),
		.offset = map__pgoff(map),
		.path = path,
		.build_id = build_id,
	});
}

/* Fill the address, mapping, file and line of @frame in. */
static int profile__place_frame(struct profile *profile, const struct callchain_cursor_node *node,
				struct profile_frame *frame)
{
	const char *colon = node->srcline ? strrchr(node->srcline, ':') : NULL;
	char *file;
	int index;

	frame->address = callchain_cursor_node__lookup_ip(node);
	if (node->ms.map) {
		index = profile__add_mapping(profile, node->ms.map);
		if (index < 0)
			return index;
		frame->mapping = index + 1;
	}
	if (!colon || !strncmp(node->srcline, "??:", 3))
		return 0;

	file = strndup(node->srcline, colon - node->srcline);
	index = file ? profile__add_string(profile, file) : -ENOMEM;
	free(file);
	if (index < 0)
		return index;

	frame->file = index;
	frame->line = strtoul(colon + 1, NULL, 10);
	return 0;
}

static int profile__add_frame(struct profile *profile, const struct callchain_cursor_node *node,
			      enum callchain_origin origin, bool is_inlined)
{
	int function = profile__add_code(profile, node);
	struct profile_frame frame = {
		.function = function,
		.origin = origin,
		.is_inlined = is_inlined,
	};

	if (function < 0)
		return function;
	if (profile->opts.addresses && profile__place_frame(profile, node, &frame))
		return -ENOMEM;
	return intern_table__add(&profile->frames, &frame);
}

static int profile__find_frame(struct profile *profile, struct u64_map *known,
			       const struct callchain_cursor_node *node, bool is_inlined)
{
	enum callchain_origin origin = CALLCHAIN_ORIGIN_IP;
	u64 key = (uintptr_t)node->ms.sym;
	void *value;
	int frame;

	/* Code without a symbol goes by its dso, whose name has an address of its own. */
	if (!key) {
		const char *dso = callchain_cursor_node__dso_name(node);

		key = (uintptr_t)dso;
	}

	/* The ways of measuring a frame are all one here. */
	if (!profile->opts.addresses && callchain_origin__mark(node->origin) >= 0)
		origin = node->origin;
	/* A pointer leaves room for these two. */
	key = (key * CALLCHAIN_ORIGIN_MAX + origin) * 2 + is_inlined;

	if (profile->opts.addresses) {
		key = u64_map__key(key, callchain_cursor_node__lookup_ip(node));
		key = u64_map__key(key, (uintptr_t)node->srcline);
		key = u64_map__key(key, node->ms.map ? map__start(node->ms.map) : 0);
	}

	value = u64_map__find(known, key);
	if (value)
		return (uintptr_t)value - 1;

	frame = profile__add_frame(profile, node, origin, is_inlined);
	if (frame < 0)
		return frame;
	return u64_map__set(known, key, (void *)(frame + 1UL)) ?: frame;
}

int profile__add_cursor(struct profile *profile, struct u64_map *known, u32 parent,
			const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *node = cursor->first, *real = NULL;
	int index = parent;

	for (u64 i = 0; i < cursor->nr && index >= 0; i++, node = node->next) {
		bool is_inlined = callchain_cursor_node__is_inlined(node, &real);
		int frame = profile__find_frame(profile, known, node, is_inlined);

		if (frame < 0)
			return frame;
		index = profile__add_child(profile, index, frame);
	}
	return index;
}
