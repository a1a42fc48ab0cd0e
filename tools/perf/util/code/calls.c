// SPDX-License-Identifier: GPL-2.0
/* Which calls of a program can lead to which functions. */
#include "code/calls.h"

#include <stdlib.h>
#include <linux/kernel.h>

#include "code/call-site.h"
#include "code/flow.h"
#include "code/root.h"
#include "code/targets.h"
#include "dso-image.h"
#include "jit/generated.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "unwind-cfi/rule.h"

/* Tail calls are followed through this many functions. */
#define TAIL_CALLS_MAX		32
/* In bytes: a larger function is not read, and may lead anywhere. */
#define FUNC_SIZE_MAX		(1024 * 1024)
#define ENDBR_LEN		4
/* In bytes: the room that compilers leave for a tracer ends this far into a function. */
#define PATCH_SITE_MAX		16

struct addr_list {
	u64 *addrs;
	unsigned int nr, alloc;
};

/**
 * struct code_func - What a function calls and jumps to.
 * @start: The start of its unwind table entry.
 * @calls: The return addresses of its calls.
 * @exits: The targets of its jumps that lie outside it.
 * @jumps: The addresses of its jumps through a pointer.
 * @open: It may also leave for an address that is not known, in some other way.
 */
struct code_func {
	u64 start;
	struct addr_list calls, exits, jumps;
	bool open;
};

static bool addr_list__add(struct addr_list *list, u64 addr)
{
	if (list->nr == list->alloc) {
		unsigned int alloc = max(2 * list->alloc, 4U);
		u64 *addrs = reallocarray(list->addrs, alloc, sizeof(*addrs));

		if (!addrs)
			return false;
		list->addrs = addrs;
		list->alloc = alloc;
	}
	list->addrs[list->nr++] = addr;
	return true;
}

static bool is_stub(const struct code *code, u64 ip)
{
	struct code_insn insn = code__decode(code, ip);

	/* It may start with endbr64. */
	if (insn.op == CODE_PLAIN && insn.len == ENDBR_LEN)
		insn = code__decode(code, ip + insn.len);
	return insn.op == CODE_JUMP && !insn.target;
}

/* Returns false if some of the function's ways out stay unknown. */
static bool code_func__sweep(struct code_func *func, const struct code *code, u64 end)
{
	struct code_insn insn, last = { .op = CODE_UNREADABLE };
	const struct dso_image *image;
	bool known = true;
	u64 bias = 0;

	image = code__image(code, func->start, &bias);
	for (u64 ip = func->start; ip < end; ip += insn.len) {
		bool inside;

		insn = dso_image__decode(image, bias, ip);
		inside = insn.target >= func->start && insn.target < end;

		switch (insn.op) {
		case CODE_UNREADABLE:
			return false;
		case CODE_PADDING:
			/* A function that starts with room for a jump may have been given one. */
			known &= ip != func->start;
			continue;
		case CODE_CALL:
			known &= addr_list__add(&func->calls, ip + insn.len);
			/* A retpoline calls into itself, and then returns to where it likes. */
			known &= !inside || insn.target == func->start;
			break;
		case CODE_JUMP:
		case CODE_COND:
			if (!insn.target)
				known &= addr_list__add(&func->jumps, ip);
			else if (!inside)
				known &= addr_list__add(&func->exits, insn.target);
			break;
		case CODE_RET:
			/* The rules of -fsplit-stack's __morestack() skip its caller. */
			if (last.op == CODE_CALL && last.target)
				known &= addr_list__add(&func->exits, last.target);
			break;
		default:
			break;
		}
		last = insn;
	}

	/* Assembly code may run on into the next function. */
	if (last.op == CODE_PLAIN || last.op == CODE_COND)
		known &= addr_list__add(&func->exits, end);
	return known;
}

static void code_func__exit(void *value)
{
	struct code_func *func = value;

	free(func->calls.addrs);
	free(func->exits.addrs);
	free(func->jumps.addrs);
}

/* The result is good until the next call. */
static const struct code_func *code__func(const struct code *code, u64 entry)
{
	static const struct addr_cache_type type = {
		.name = "functions' calls",
		.bits = 11,
		.value_size = sizeof(struct code_func),
		.exit = code_func__exit,
	};
	static const struct code_func unknown = { .open = true };
	const struct addr_key key = { .space = maps__code_id(code->maps), .addr = entry };
	struct addr_cache *cache = &maps__machine(code->maps)->code_caches.funcs;
	const struct code_func *cached = addr_cache__find(cache, &type, key);
	struct code_func func;
	struct cfi_lookup at;

	if (cached)
		return cached;

	at = code__lookup(code, entry);
	func = (struct code_func){ .start = at.func };
	func.open = is_stub(code, entry) || !at.func || at.rule->func_size > FUNC_SIZE_MAX ||
		    !code_func__sweep(&func, code, cfi_lookup__func_end(&at)) ||
		    !at.rule->func_size;

	cached = addr_cache__store(cache, &type, key, &func);
	if (!cached)
		code_func__exit(&func);
	return cached ?: &unknown;
}

/**
 * struct tail_calls - A function, and those that it can jump to.
 * @nr: The length of @entries.
 * @open: There may be others.
 * @entries: Their starts.
 */
struct tail_calls {
	unsigned int nr;
	bool open;
	u64 entries[TAIL_CALLS_MAX];
};

static void tail_calls__add(struct tail_calls *set, const struct code *code, u64 target)
{
	/* One table entry covers the whole PLT. */
	if (!is_stub(code, target))
		target = code__lookup(code, target).func ?: target;

	for (unsigned int i = 0; i < set->nr; i++) {
		if (set->entries[i] == target)
			return;
	}
	if (set->nr < TAIL_CALLS_MAX)
		set->entries[set->nr++] = target;
	else
		set->open = true;
}

/* Add what the function at index @i leads to. */
static void tail_calls__follow(struct tail_calls *set, const struct code *code, unsigned int i,
			       bool strict)
{
	const struct code_func *func = code__func(code, set->entries[i]);

	/* Older compilers describe no epilogues, so that a tail call looks like a jump table. */
	set->open |= func->open || (strict && func->jumps.nr);
	for (unsigned int j = 0; j < func->jumps.nr && !set->open; j++)
		set->open = code__is_frameless(code, func->jumps.addrs[j]);

	for (unsigned int j = 0; j < func->exits.nr; j++)
		tail_calls__add(set, code, func->exits.addrs[j]);
}

static void tail_calls__start(struct tail_calls *set, const struct code *code, u64 entry)
{
	set->nr = 0;
	set->open = false;
	tail_calls__add(set, code, entry);
}

static void tail_calls__init(struct tail_calls *set, const struct code *code, u64 entry)
{
	tail_calls__start(set, code, entry);
	for (unsigned int i = 0; i < set->nr; i++)
		tail_calls__follow(set, code, i, /*strict=*/false);
}

/*
 * A function's cold part has a table entry of its own, which starts with the frame in
 * place. A jump table or an exception may lead there.
 */
static bool is_fragment(const struct code *code, u64 func)
{
	const struct cfi_rule *rule = code__lookup(code, func).rule;

	return !rule || !cfi_rule__is_frameless(rule, code->arch);
}

/* With @strict, any doubt ends the search, and the answer is then "maybe". */
static enum code_link leads_to(const struct code *code, u64 entry, u64 wanted, bool strict)
{
	struct tail_calls set;

	if (entry == wanted || code__lookup(code, entry).func == wanted)
		return CODE_LINK_YES;
	if (strict && is_fragment(code, wanted))
		return CODE_LINK_MAYBE;

	tail_calls__start(&set, code, entry);
	for (unsigned int i = 0; i < set.nr && !(strict && set.open); i++) {
		tail_calls__follow(&set, code, i, strict);
		for (unsigned int j = i; j < set.nr; j++) {
			if (set.entries[j] == wanted)
				return CODE_LINK_YES;
		}
	}
	return set.open ? CODE_LINK_MAYBE : CODE_LINK_NO;
}

/* Tracers turn the no-ops at the start of a function into a call while the program runs. */
static bool follows_patch_site(const struct code *code, u64 ra)
{
	u64 ip = code__lookup(code, ra - 1).func;
	struct code_insn insn = {};

	if (ra - ip > PATCH_SITE_MAX)
		return false;

	for (; ip < ra; ip += insn.len) {
		insn = code__insn(code, ip);
		if (insn.op == CODE_UNREADABLE || insn.op == CODE_RET)
			return false;
	}
	return ip == ra && insn.op == CODE_PADDING && code__lookup(code, ra).func != ra;
}

/* Code that was made at run time is changed then too, whatever a file says of it. */
static bool is_generated(const struct code *code, u64 ip)
{
	struct map *map = maps__find(code->maps, ip);
	bool generated = map && dso__is_generated(map__dso(map));

	map__put(map);
	return generated;
}

static enum code_link judge_link(const struct code *code, u64 ra, u64 func, bool strict)
{
	enum code_link link = CODE_LINK_NO;
	const struct cfi_rule *rule;
	u64 target;

	switch (maps__call_before(code->maps, ra, &target)) {
	case CALL_DIRECT:
		link = func ? leads_to(code, target, func, strict) : CODE_LINK_MAYBE;
		break;
	case CALL_NONE:
		rule = code__lookup(code, ra - 1).rule;
		if ((rule && rule->signal) || code__is_planted(code, ra) ||
		    (strict && follows_patch_site(code, ra)))
			return CODE_LINK_MAYBE;
		break;
	case CALL_UNKNOWN:
		if (code__lookup(code, ra - 1).stop == CALLCHAIN_STOP_BAD_FRAME)
			return CODE_LINK_NO;
		return CODE_LINK_MAYBE;
	case CALL_INDIRECT:
	default:
		return CODE_LINK_MAYBE;
	}
	return link == CODE_LINK_NO && is_generated(code, ra - 1) ? CODE_LINK_MAYBE : link;
}

enum code_link code__link(const struct code *code, u64 ra, u64 func)
{
	static const struct addr_cache_type type = {
		.name = "links from calls to functions",
		.bits = 15,
		.value_size = sizeof(enum code_link),
	};
	const struct addr_key key = { maps__code_id(code->maps), ra, func };
	struct addr_cache *cache = &maps__machine(code->maps)->code_caches.links;
	const enum code_link *cached = addr_cache__find(cache, &type, key);
	enum code_link link;

	if (cached)
		return *cached;

	link = judge_link(code, ra, func, /*strict=*/false);
	addr_cache__store(cache, &type, key, &link);
	return link;
}

bool code__rules_out(const struct code *code, u64 ra, u64 func)
{
	return judge_link(code, ra, func, /*strict=*/true) == CODE_LINK_NO;
}

u64 code__callee(const struct code *code, u64 ra)
{
	u64 target;

	if (maps__call_before(code->maps, ra, &target) != CALL_DIRECT || is_stub(code, target))
		return 0;
	return target;
}

unsigned int code__calls_in(const struct code *code, u64 func, bool tail_calls,
			    u64 *ras, unsigned int max)
{
	struct tail_calls set = { .nr = 1, .entries = { func } };
	unsigned int nr = 0;

	if (tail_calls)
		tail_calls__init(&set, code, func);

	for (unsigned int i = 0; i < set.nr; i++) {
		const struct addr_list *calls = &code__func(code, set.entries[i])->calls;

		for (unsigned int j = 0; j < calls->nr; j++, nr++) {
			if (nr < max)
				ras[nr] = calls->addrs[j];
		}
	}
	return nr;
}

static unsigned int add_calls_to(const struct code *code, u64 func, bool tail_calls,
				 u64 *ras, unsigned int nr, unsigned int max)
{
	struct map *map = maps__find(code->maps, func);
	const struct dso_image *image;
	struct branch_iter iter;
	u64 bias, next;
	bool is_call;

	image = map ? map__image(map, func, &bias) : NULL;
	map__put(map);
	if (!image)
		return nr;

	branch_iter__init(&iter, image, func - bias);
	while (nr <= max && branch_iter__next(&iter, &next, &is_call)) {
		u64 from;

		if (is_call) {
			if (nr < max)
				ras[nr] = next + bias;
			nr++;
			continue;
		}
		from = tail_calls ? code__lookup(code, next + bias - 1).func : 0;
		if (from && from != func)
			nr = add_calls_to(code, from, false, ras, nr, max);
	}
	return nr;
}

unsigned int code__calls_to(const struct code *code, u64 func, u64 *ras, unsigned int max)
{
	return add_calls_to(code, func, true, ras, 0, max);
}
