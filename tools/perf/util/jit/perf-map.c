// SPDX-License-Identifier: GPL-2.0
#include "jit/perf-map.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util.h"

#define UTF8_BOM	"\xef\xbb\xbf"
#define REUSED_FORMAT	"# reused: %u\n"
/* Before the time in hexadecimal, and then an ordinary line. */
#define PAST_PREFIX	"# until "

/* struct symbol keeps the length of a name in 16 bits. */
#define MAX_NAME_LEN	UINT16_MAX

struct perf_map_entry {
	struct perf_map_entry *next;
	struct jit_code code;
	/* The name, then the unwind table. */
	char data[];
};

struct perf_map_range {
	struct rb_node node;
	u64 start;
	u64 end;
	struct jit_code *code;
};

static struct perf_map_range *to_range(const struct rb_node *node)
{
	return node ? rb_entry(node, struct perf_map_range, node) : NULL;
}

/* The first range that ends after @addr. */
static struct perf_map_range *range_from(const struct perf_map *map, u64 addr)
{
	struct rb_node *node = map->ranges.rb_node, *found = NULL;

	while (node) {
		if (to_range(node)->end > addr) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return to_range(found);
}

static bool range__less(struct rb_node *a, const struct rb_node *b)
{
	return to_range(a)->start < to_range(b)->start;
}

static int add_range(struct perf_map *map, u64 start, u64 end, struct jit_code *code)
{
	struct perf_map_range *range = malloc(sizeof(*range));

	if (!range)
		return -ENOMEM;

	*range = (struct perf_map_range){ .start = start, .end = end, .code = code };
	rb_add(&range->node, &map->ranges, range__less);
	return 0;
}

/* Take [start, end) out of all ranges, of which @range is the first that it may touch. */
static int clear_ranges(struct perf_map *map, struct perf_map_range *range, u64 start, u64 end)
{
	while (range && range->start < end) {
		struct perf_map_range *next = to_range(rb_next(&range->node));
		u64 old_end = range->end;

		if (range->start < start) {
			range->end = start;
			if (old_end > end)
				return add_range(map, end, old_end, range->code);
		} else if (old_end > end) {
			range->start = end;
		} else {
			rb_erase(&range->node, &map->ranges);
			free(range);
		}
		range = next;
	}
	return 0;
}

static struct jit_code *copy_code(struct perf_map *map, const struct jit_code *code)
{
	size_t len = strnlen(code->name, MAX_NAME_LEN);
	struct perf_map_entry *entry = malloc(sizeof(*entry) + len + 1 + code->eh_frame_size);

	if (!entry)
		return NULL;

	entry->code = *code;
	entry->code.name = memcpy(entry->data, code->name, len);
	entry->data[len] = '\0';
	/* A name must survive perf_map__write(), and stay on its line in perf's output. */
	strreplace(entry->data, '\n', ' ');
	strreplace(entry->data, '\r', ' ');
	entry->code.name = strim(entry->data);
	if (code->eh_frame) {
		entry->code.eh_frame = memcpy(entry->data + len + 1, code->eh_frame,
					      code->eh_frame_size);
	}
	entry->next = map->entries;
	map->entries = entry;
	return &entry->code;
}

static int add_past(struct perf_map *map, const struct jit_code *code)
{
	if (!code || realloc_array_as_needed(map->past, map->alloc_past, map->nr_past, NULL))
		return -ENOMEM;

	map->past[map->nr_past++] = code;
	return 0;
}

/* The functions that @code overlaps, of which @range is the first, end when it begins. */
static int retire_ranges(struct perf_map *map, struct perf_map_range *range,
			 const struct jit_code *code)
{
	for (; range && range->start < code->start + code->size;
	     range = to_range(rb_next(&range->node))) {
		if (range->code->until)
			continue;

		range->code->until = code->since;
		if (add_past(map, range->code))
			return -ENOMEM;
	}
	return 0;
}

int perf_map__add(struct perf_map *map, const struct jit_code *code)
{
	u64 start = code->start, end = start + code->size;
	struct perf_map_range *first = range_from(map, start);
	struct jit_code *copy;

	if (end <= start || !*skip_spaces(code->name))
		return 0;

	copy = copy_code(map, code);
	if (!copy)
		return -ENOMEM;

	/* Runtimes list a function again, for instance when asked for the map twice. */
	if (first && first->start < end &&
	    (first->start != start || first->end != end || strcmp(first->code->name, copy->name))) {
		map->nr_reused++;
		/* For a sample in the older function, this table would give false callers. */
		copy->eh_frame = NULL;
		copy->eh_frame_size = 0;
		if (copy->since && retire_ranges(map, first, copy))
			return -ENOMEM;
	}

	return clear_ranges(map, first, start, end) ?: add_range(map, start, end, copy);
}

const struct jit_code *perf_map__find(const struct perf_map *map, u64 addr)
{
	struct perf_map_range *range = range_from(map, addr);

	return range && range->start <= addr ? range->code : NULL;
}

int perf_map__for_each(const struct perf_map *map,
		       int (*cb)(u64 start, u64 size, const char *name, void *arg), void *arg)
{
	int err = 0;

	for (struct rb_node *node = rb_first(&map->ranges); node && !err; node = rb_next(node)) {
		struct perf_map_range *range = to_range(node);

		err = cb(range->start, range->end - range->start, range->code->name, arg);
	}
	return err;
}

static int add_name(u64 start, u64 size, const char *name, void *map)
{
	return perf_map__add(map, &(struct jit_code){ .start = start, .size = size, .name = name });
}

int perf_map__overlay(struct perf_map *map, const struct perf_map *top)
{
	unsigned int nr_reused = map->nr_reused + top->nr_reused;
	int err = perf_map__for_each(top, add_name, map);

	map->nr_reused = nr_reused;
	for (size_t i = 0; !err && i < top->nr_past; i++)
		err = add_past(map, copy_code(map, top->past[i]));
	return err;
}

/* Parse a number and the blanks after it. */
static bool parse_hex(char **pos, u64 *value)
{
	if (!isxdigit(**pos))
		return false;

	errno = 0;
	*value = strtoull(*pos, pos, 16);
	if (errno || !isspace(**pos))
		return false;

	*pos = skip_spaces(*pos);
	return true;
}

static int read_past(struct perf_map *map, char *line)
{
	struct jit_code code = {};

	if (!parse_hex(&line, &code.until) || !parse_hex(&line, &code.start) ||
	    !parse_hex(&line, &code.size) || code.start + code.size <= code.start)
		return 0;

	code.name = line;
	return add_past(map, copy_code(map, &code));
}

static int read_line(struct perf_map *map, char *line, bool complete)
{
	struct perf_map_range *next;
	unsigned int nr_reused;
	u64 start, size;

	if (strstarts(line, UTF8_BOM))
		line += strlen(UTF8_BOM);
	line = skip_spaces(line);
	if (!*line)
		return 0;

	if (strstarts(line, PAST_PREFIX))
		return complete ? read_past(map, line + strlen(PAST_PREFIX)) : 0;
	if (*line == '#') {
		if (sscanf(line, REUSED_FORMAT, &nr_reused) == 1)
			map->nr_reused += nr_reused;
		return 0;
	}

	if (!parse_hex(&line, &start) || !parse_hex(&line, &size)) {
		if (complete)
			map->nr_bad_lines++;
		return 0;
	}

	/* A last line may be cut inside its name, so it does not replace a whole one. */
	next = complete ? NULL : range_from(map, start);
	if (next && next->start < start + size)
		return 0;

	return add_name(start, size, line, map);
}

/* Where lines end in LF a name may hold a CR, so that counts only before another entry. */
static char *find_line_end(char *text, bool has_lf)
{
	for (char *end; (end = strpbrk(text, "\r\n")) != NULL;) {
		u64 start, size;
		char *pos;

		if (!has_lf)
			return end;

		text = pos = skip_spaces(end);
		if (!*pos || (parse_hex(&pos, &start) && parse_hex(&pos, &size)))
			return end;
	}
	return NULL;
}

int perf_map__read(struct perf_map *map, FILE *file)
{
	char *text = NULL;
	size_t size = 0;
	ssize_t len;
	int err = 0;

	while (!err && (len = getline(&text, &size, file)) > 0) {
		bool has_lf = text[len - 1] == '\n';
		char *line = text, *end;

		for (; !err && (end = find_line_end(line, has_lf)); line = skip_spaces(end + 1)) {
			*end = '\0';
			err = read_line(map, line, /*complete=*/true);
		}
		err = err ?: read_line(map, line, /*complete=*/has_lf);
	}
	free(text);
	return err;
}

static int write_line(u64 start, u64 size, const char *name, void *file)
{
	fprintf(file, "%" PRIx64 " %" PRIx64 " %s\n", start, size, name);
	return 0;
}

void perf_map__write(const struct perf_map *map, FILE *file)
{
	if (map->nr_reused)
		fprintf(file, REUSED_FORMAT, map->nr_reused);
	perf_map__for_each(map, write_line, file);

	for (size_t i = 0; i < map->nr_past; i++) {
		const struct jit_code *code = map->past[i];

		fprintf(file, PAST_PREFIX "%" PRIx64 " ", code->until);
		write_line(code->start, code->size, code->name, file);
	}
}

void perf_map__exit(struct perf_map *map)
{
	struct rb_node *node;

	while ((node = map->ranges.rb_node) != NULL) {
		rb_erase(node, &map->ranges);
		free(to_range(node));
	}
	while (map->entries) {
		struct perf_map_entry *entry = map->entries;

		map->entries = entry->next;
		free(entry);
	}
	free(map->past);
	memset(map, 0, sizeof(*map));
}
