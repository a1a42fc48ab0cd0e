// SPDX-License-Identifier: GPL-2.0
/* Which calls of an x86 program can lead to which functions. */
#include "code/calls.h"

#include <stdlib.h>
#include <linux/kernel.h>

#include "code/call-site.h"
#include "code/flow.h"
#include "code/x86-targets.h"
#include "dso-image.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "unwind-cfi/rule.h"

/* Tail calls are followed through this many functions. */
#define TAIL_CALLS_MAX		32
/* In bytes: a larger function is not read, and may lead anywhere. */
#define FUNC_SIZE_MAX		(1024 * 1024)
#define ENDBR_LEN		4

struct addr_list {
	u64 *addrs;
	unsigned int nr, alloc;
};

/**
 * struct code_func - What a function calls and jumps to.
 * @start: The start of its unwind table entry.
 * @calls: The return addresses of its calls.
 * @exits: The targets of its jumps that lie outside it.
 * @open: It may also leave for an address that is not known.
 * @stub: It does so at once, as an entry of the PLT does.
 */
struct code_func {
	u64 start;
	struct addr_list calls, exits;
	bool open, stub;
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
	enum code_op last = CODE_UNREADABLE;
	bool known = true;

	for (u64 ip = func->start; ip < end;) {
		struct code_insn insn = code__decode(code, ip);
		bool jump = insn.op == CODE_JUMP || insn.op == CODE_COND;

		if (insn.op == CODE_UNREADABLE)
			return false;

		if (insn.op == CODE_CALL)
			known &= addr_list__add(&func->calls, ip + insn.len);
		else if (jump && !insn.target)
			known &= !code__is_frameless(code, ip);
		else if (jump && (insn.target < func->start || insn.target >= end))
			known &= addr_list__add(&func->exits, insn.target);

		if (insn.op != CODE_PADDING)
			last = insn.op;
		ip += insn.len;
	}

	/* Assembly code may run on into the next function. */
	if (last == CODE_PLAIN || last == CODE_COND)
		known &= addr_list__add(&func->exits, end);
	return known;
}

static void code_func__exit(void *value)
{
	struct code_func *func = value;

	free(func->calls.addrs);
	free(func->exits.addrs);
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
	func = (struct code_func){ .start = at.func, .stub = is_stub(code, entry) };
	func.open = func.stub || !at.func || at.rule->func_size > FUNC_SIZE_MAX ||
		    !code_func__sweep(&func, code, cfi_lookup__func_end(&at));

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

static void tail_calls__init(struct tail_calls *set, const struct code *code, u64 entry)
{
	set->nr = 0;
	set->open = false;
	tail_calls__add(set, code, entry);

	for (unsigned int i = 0; i < set->nr; i++) {
		const struct code_func *func = code__func(code, set->entries[i]);

		set->open |= func->open;
		for (unsigned int j = 0; j < func->exits.nr; j++)
			tail_calls__add(set, code, func->exits.addrs[j]);
	}
}

static enum code_link leads_to(const struct code *code, u64 entry, u64 wanted)
{
	struct tail_calls set;

	if (code__lookup(code, entry).func == wanted)
		return CODE_LINK_YES;

	tail_calls__init(&set, code, entry);
	for (unsigned int i = 0; i < set.nr; i++) {
		if (set.entries[i] == wanted)
			return CODE_LINK_YES;
	}
	return set.open ? CODE_LINK_MAYBE : CODE_LINK_NO;
}

/* What makecontext() has a function return to never returns itself. Other functions do. */
static bool is_dead_end(const struct code *code, u64 ip)
{
	struct code_path path = code__walk_to_return(code, ip);

	return path.distance == CODE_NEVER && path.lost == CODE_NEVER;
}

static enum code_link judge_link(const struct code *code, u64 ra, u64 func)
{
	const struct cfi_rule *rule;
	u64 target;

	switch (maps__call_before(code->maps, ra, &target)) {
	case CALL_DIRECT:
		return func ? leads_to(code, target, func) : CODE_LINK_MAYBE;
	case CALL_NONE:
		rule = code__lookup(code, ra - 1).rule;
		if (rule && (rule->signal || (rule->planted && is_dead_end(code, ra))))
			return CODE_LINK_MAYBE;
		return CODE_LINK_NO;
	case CALL_UNKNOWN:
		if (code__lookup(code, ra - 1).stop == CALLCHAIN_STOP_BAD_FRAME)
			return CODE_LINK_NO;
		return CODE_LINK_MAYBE;
	case CALL_INDIRECT:
	default:
		return CODE_LINK_MAYBE;
	}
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

	link = judge_link(code, ra, func);
	addr_cache__store(cache, &type, key, &link);
	return link;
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
