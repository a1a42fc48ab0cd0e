// SPDX-License-Identifier: GPL-2.0
/* Which calls of an x86 program can lead to which functions. */
#include "code/calls.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>

#include "code/call-site.h"
#include "code/flow.h"
#include "code/x86-targets.h"
#include "dso-image.h"
#include "map.h"
#include "maps.h"
#include "unwind-cfi/rule.h"

#define RECENT_FUNCS_BITS	11
#define RECENT_LINKS_BITS	15
/* Tail calls are followed through this many functions. */
#define TAIL_CALLS_MAX		32
#define FUNC_SIZE_MAX		(1024 * 1024)

struct addr_list {
	u64 *addrs;
	unsigned int nr;
};

/**
 * struct code_func - What a function calls and jumps to.
 * @code_id: See maps__code_id().
 * @entry: The address that was asked for.
 * @start: The start of the unwind table entry that holds it.
 * @calls: The return addresses of its calls.
 * @exits: The targets of its jumps that lie outside it.
 * @open: It may also leave for an address that is not known.
 * @stub: It does so at once, as an entry of the PLT does.
 */
struct code_func {
	u64 code_id, entry, start;
	struct addr_list calls, exits;
	bool open, stub;
};

static bool addr_list__add(struct addr_list *list, u64 addr)
{
	/* The capacity is the next power of two. */
	if (!(list->nr & (list->nr - 1))) {
		u64 *addrs = reallocarray(list->addrs, 2 * list->nr ?: 1, sizeof(*addrs));

		if (!addrs)
			return false;
		list->addrs = addrs;
	}
	list->addrs[list->nr++] = addr;
	return true;
}

static bool is_stub(const struct code *code, u64 ip)
{
	struct code_insn insn = code__decode(code, ip);

	/* It may start with endbr64. */
	if (insn.op == CODE_PLAIN && insn.len == 4)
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

/* The result is good until the next call. */
static const struct code_func *code__func(const struct code *code, u64 entry)
{
	static struct code_func recent[1 << RECENT_FUNCS_BITS];
	u64 code_id = maps__code_id(code->maps);
	struct code_func *func = &recent[hash_64(entry + code_id, RECENT_FUNCS_BITS)];
	struct cfi_lookup at;

	if (func->entry == entry && func->code_id == code_id)
		return func;

	free(func->calls.addrs);
	free(func->exits.addrs);
	at = code__lookup(code, entry);
	*func = (struct code_func){
		.code_id = code_id,
		.entry = entry,
		.start = at.func,
		.stub = is_stub(code, entry),
	};
	func->open = func->stub || !at.func || at.rule->func_size > FUNC_SIZE_MAX ||
		     !code_func__sweep(func, code, cfi_lookup__func_end(&at));
	return func;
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

struct recent_link {
	u64 code_id, ra, func;
	enum code_link link;
	unsigned int seen;
};

static struct recent_link *code__recent_link(const struct code *code, u64 ra, u64 func)
{
	static struct recent_link recent[1 << RECENT_LINKS_BITS];
	u64 code_id = maps__code_id(code->maps);

	return &recent[hash_64(ra + (func << 20) + code_id, RECENT_LINKS_BITS)];
}

static bool recent_link__is(const struct recent_link *slot, const struct code *code, u64 ra,
			    u64 func)
{
	return slot->ra == ra && slot->func == func && slot->code_id == maps__code_id(code->maps);
}

enum code_link code__link(const struct code *code, u64 ra, u64 func)
{
	struct recent_link *slot = code__recent_link(code, ra, func);
	enum code_link link;

	if (recent_link__is(slot, code, ra, func))
		return slot->link;

	/* What can be worked out again does not push out what was seen. */
	link = judge_link(code, ra, func);
	if (!slot->seen)
		*slot = (struct recent_link){ maps__code_id(code->maps), ra, func, link, 0 };
	return link;
}

void code__see_link(const struct code *code, u64 ra, u64 func)
{
	struct recent_link *slot = code__recent_link(code, ra, func);

	if (!recent_link__is(slot, code, ra, func))
		*slot = (struct recent_link){ maps__code_id(code->maps), ra, func,
					      judge_link(code, ra, func), 0 };
	slot->seen += slot->seen < UINT_MAX;
}

unsigned int code__times_seen(const struct code *code, u64 ra, u64 func)
{
	const struct recent_link *slot = code__recent_link(code, ra, func);

	return recent_link__is(slot, code, ra, func) ? slot->seen : 0;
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
