// SPDX-License-Identifier: GPL-2.0
/* Where code can go from an address within a few hundred instructions. */
#include "code/flow.h"

#include <elf.h>
#include <linux/kernel.h>

#include "dso-image.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "unwind-cfi/rule.h"

/* A walk loses track after this many runs of instructions. */
#define BLOCKS_MAX	96
/* In bytes: functions are aligned to at most this, with padding between them. */
#define ALIGN_MAX	64
/* In bytes: the last entry of an unwind table is taken to be no longer than this. */
#define LAST_FUNC_MAX	4096
/* In bytes: a function that only switches stacks makes its call this soon. */
#define SWITCH_MAX	256
/* In bytes: how far into a function the making of its frame is looked for. */
#define PROLOGUE_MAX	32

const struct dso_image *code__image(const struct code *code, u64 ip, u64 *bias)
{
	struct map *map = maps__find(code->maps, ip);
	const struct dso_image *image = map ? map__image(map, ip, bias) : NULL;

	map__put(map);
	return image && image->e_machine == code->arch->e_machine ? image : NULL;
}

struct code_insn dso_image__decode(const struct dso_image *image, u64 bias, u64 ip)
{
	if (!image)
		return (struct code_insn){ .op = CODE_UNREADABLE };
	if (image->e_machine == EM_AARCH64)
		return arm64__decode(image, bias, ip);
	return x86__decode(image, bias, ip);
}

struct code_insn code__decode(const struct code *code, u64 ip)
{
	u64 bias = 0;
	const struct dso_image *image = code__image(code, ip, &bias);

	return dso_image__decode(image, bias, ip);
}

struct code_insn code__insn(const struct code *code, u64 ip)
{
	static const struct addr_cache_type type = {
		.name = "instructions",
		.bits = 15,
		.value_size = sizeof(struct code_insn),
	};
	const struct addr_key key = { .space = maps__code_id(code->maps), .addr = ip };
	struct addr_cache *cache = &maps__machine(code->maps)->code_caches.insns;
	const struct code_insn *cached = addr_cache__find(cache, &type, key);
	struct code_insn insn;

	if (cached)
		return *cached;

	/* Code may yet be mapped where there is none, which changes no code ID. */
	insn = code__decode(code, ip);
	if (insn.op != CODE_UNREADABLE)
		addr_cache__store(cache, &type, key, &insn);
	return insn;
}

u64 cfi_lookup__func_end(const struct cfi_lookup *at)
{
	return at->func ? at->func + (at->rule->func_size ?: LAST_FUNC_MAX) : ~0ULL;
}

bool code__is_frameless(const struct code *code, u64 ip)
{
	const struct cfi_rule *rule = code__lookup(code, ip).rule;

	return !rule || rule->full || cfi_rule__is_frameless(rule, code->arch);
}

bool code__opens_frame(const struct code *code, u64 func, u64 ip)
{
	u64 bias = 0, end = min(ip, func + PROLOGUE_MAX);
	const struct dso_image *image = code__image(code, func, &bias);

	for (u64 at = func; at < end;) {
		struct code_insn insn = dso_image__decode(image, bias, at);

		if (insn.sp == CODE_SP_LOWERED)
			return true;
		if (insn.op != CODE_PLAIN && insn.op != CODE_PADDING)
			break;
		at += insn.len;
	}
	return false;
}

bool code__has_left_stack(const struct code *code, u64 func, u64 ip)
{
	unsigned int copies = 0;
	bool loaded = false;

	if (ip - func > SWITCH_MAX)
		return false;

	for (u64 at = func; at < ip;) {
		struct code_insn insn = code__insn(code, at);

		if (insn.op == CODE_UNREADABLE)
			return false;
		copies += insn.sp == CODE_SP_COPIED;
		loaded |= insn.sp == CODE_SP_LOADED;
		at += insn.len;
	}
	/* One copy is for the way back. alloca() makes another, and loads that once lowered. */
	return loaded && copies <= 1;
}

/* Dijkstra's search, over the runs of instructions that jumps lead to. */
struct walk {
	const struct code *code;
	code_goal_t goal;
	const void *arg;
	struct code_path path;
	/* The first @nr_done of the @nr blocks have been walked. */
	unsigned int nr, nr_done;
	struct block {
		u64 ip;
		unsigned int distance;
	} blocks[BLOCKS_MAX];
};

static void walk__add(struct walk *walk, u64 ip, unsigned int distance)
{
	for (unsigned int i = 0; i < walk->nr; i++) {
		if (walk->blocks[i].ip == ip) {
			walk->blocks[i].distance = min(walk->blocks[i].distance, distance);
			return;
		}
	}
	if (walk->nr < BLOCKS_MAX)
		walk->blocks[walk->nr++] = (struct block){ ip, distance };
	else
		walk->path.lost = min(walk->path.lost, distance);
}

static struct block walk__take_nearest(struct walk *walk)
{
	struct block *first = &walk->blocks[walk->nr_done++], *nearest = first;
	struct block block;

	for (struct block *other = first; other < walk->blocks + walk->nr; other++) {
		if (other->distance < nearest->distance)
			nearest = other;
	}
	block = *nearest;
	*nearest = *first;
	*first = block;
	return block;
}

/* Nothing but padding follows the last call of a function, if that does not return. */
static bool call_ends_function(const struct code *code, u64 next)
{
	struct cfi_lookup at = code__lookup(code, next - 1);
	u64 end = cfi_lookup__func_end(&at);

	while (next < end && end - next < ALIGN_MAX && code__insn(code, next).op == CODE_PADDING)
		next += code__insn(code, next).len;
	return next >= end;
}

static void walk__block(struct walk *walk, struct block block)
{
	struct code_path *path = &walk->path;
	unsigned int distance = block.distance;
	u64 ip = block.ip;

	while (distance < path->distance) {
		struct code_insn insn = code__insn(walk->code, ip);
		u64 next = ip + insn.len;

		if (walk->goal(walk->code, ip, insn.op, walk->arg)) {
			path->distance = distance;
			return;
		}
		if (insn.op == CODE_UNREADABLE || distance > CODE_HORIZON) {
			path->lost = min(path->lost, distance);
			return;
		}

		distance += insn.len;
		if (insn.op == CODE_JUMP && !insn.target) {
			path->lost = min(path->lost, distance);
			if (code__is_frameless(walk->code, ip))
				path->leaves = min(path->leaves, distance);
		} else if (insn.op == CODE_JUMP || insn.op == CODE_COND) {
			walk__add(walk, insn.target, distance);
		}

		if (insn.op == CODE_COND)
			walk__add(walk, next, distance);
		else if (insn.op == CODE_CALL && !call_ends_function(walk->code, next))
			walk__add(walk, next, distance + CODE_DETOUR);

		if (insn.op != CODE_PLAIN && insn.op != CODE_PADDING)
			return;
		ip = next;
	}
}

struct code_path code__walk(const struct code *code, u64 from, code_goal_t goal, const void *arg)
{
	struct walk walk;

	walk.code = code;
	walk.goal = goal;
	walk.arg = arg;
	walk.path = (struct code_path){ CODE_NEVER, CODE_NEVER, CODE_NEVER };
	walk.nr = 0;
	walk.nr_done = 0;

	walk__add(&walk, from, 0);
	while (walk.nr_done < walk.nr) {
		struct block block = walk__take_nearest(&walk);

		if (block.distance >= walk.path.distance)
			break;
		walk__block(&walk, block);
	}
	return walk.path;
}

struct code_path code__walk_cached(const struct code *code, u64 from, code_goal_t goal,
				   const void *arg, u64 goal_key)
{
	static const struct addr_cache_type type = {
		.name = "paths through code",
		.bits = 15,
		.value_size = sizeof(struct code_path),
	};
	const struct addr_key key = { maps__code_id(code->maps), from, goal_key };
	struct addr_cache *cache = &maps__machine(code->maps)->code_caches.paths;
	const struct code_path *cached = addr_cache__find(cache, &type, key);
	struct code_path path;

	if (cached)
		return *cached;

	path = code__walk(code, from, goal, arg);
	addr_cache__store(cache, &type, key, &path);
	return path;
}

static bool is_return(const struct code *code __maybe_unused, u64 ip __maybe_unused,
		      enum code_op op, const void *arg __maybe_unused)
{
	return op == CODE_RET;
}

struct code_path code__walk_to_return(const struct code *code, u64 from)
{
	return code__walk_cached(code, from, is_return, NULL, /*goal_key=*/0);
}
