// SPDX-License-Identifier: GPL-2.0
/*
 * Know the places where programs, threads and coroutines start. They are a few
 * instructions of assembly, often with neither unwind tables nor symbols. What
 * they have in common is that there is nothing to return to.
 */
#include "code/root.h"

#include <string.h>
#include <linux/kernel.h>

#include "code/flow.h"
#include "dso-image.h"
#include "map.h"
#include "maps.h"
#include "symbol.h"
#include "unwind-cfi/rule.h"

/* In instructions: the longest are the entry of i386's ld.so and the end of its coroutines. */
#define ENTRY_MAX	48
#define PLANTED_MAX	20
/* Likewise, from the return of a thread's function to its exit. */
#define EXIT_MAX	4
/* In bytes: a jump within such a run, as over the "else" of i386's makecontext(). */
#define HOP_MAX		16
/* In bytes: how much of a function is searched for a return. */
#define RETURN_MAX	(64 * 1024)

bool code__is_entry(const struct code *code, u64 ip)
{
	const struct dso_image *image;
	u64 bias, at, end = ~0ULL;

	image = code__image(code, ip, &bias);
	if (!image || !image->entry || ip - bias - image->entry > ENTRY_MAX * sizeof(u64))
		return false;

	at = image->entry + bias;
	for (unsigned int i = 0; i < ENTRY_MAX && at < end; i++) {
		struct code_insn insn = dso_image__decode(image, bias, at);

		/* Older linkers give a library its first function for an entry point. */
		if (insn.op == CODE_RET || insn.op == CODE_COND || insn.op == CODE_UNREADABLE)
			return false;

		at += insn.len;
		if (insn.op == CODE_JUMP || insn.op == CODE_TRAP)
			return ip < at;
		/* musl's ends in a call, and the function that it calls comes next. */
		if (insn.op == CODE_CALL && insn.target >= at && insn.target < end)
			end = insn.target;
		if (insn.op == CODE_PADDING && end != ~0ULL)
			return ip < at - insn.len;
	}
	return at == end && ip < end;
}

/* The first instruction within @max from @ip that the code does not run on from. */
static struct code_insn end_of_run(const struct code *code, u64 ip, unsigned int max)
{
	while (max--) {
		struct code_insn insn = code__decode(code, ip);

		if (insn.op == CODE_JUMP && insn.target - ip <= HOP_MAX)
			ip = insn.target;
		else if (!insn.ends_thread &&
			 (insn.op == CODE_PLAIN || insn.op == CODE_CALL || insn.op == CODE_COND))
			ip += insn.len;
		else
			return insn;
	}
	return (struct code_insn){ .op = CODE_UNREADABLE };
}

bool code__ends_thread(const struct code *code, u64 ra)
{
	return end_of_run(code, ra, EXIT_MAX + 1).ends_thread;
}

/* On arm64, Boost.Context's ends in a call, and only its name tells that none returns. */
static bool is_in_make_fcontext(const struct code *code, u64 ip)
{
	struct map *map = maps__find(code->maps, ip);
	struct symbol *sym = map ? map__find_symbol(map, map__map_ip(map, ip)) : NULL;

	map__put(map);
	return sym && strstr(sym->name, "make_fcontext");
}

bool code__is_planted(const struct code *code, u64 ra)
{
	struct cfi_lookup at = code__lookup(code, ra);
	bool has_table = cfi_lookup__has_table(&at);

	if (has_table && at.func == ra && at.rule->root)
		return true;

	/* Compilers emit no such end, so that a pointer to one of their functions will not do. */
	return end_of_run(code, ra, PLANTED_MAX).ends_thread ||
	       (!has_table && code->arch->link_register && is_in_make_fcontext(code, ra));
}

bool code__follows_syscall(const struct code *code, u64 ip)
{
	u64 bias;
	const struct dso_image *image = code__image(code, ip - 1, &bias);

	if (!image)
		return false;
	/* svc #0 */
	if (code->arch->link_register)
		return dso_image__has_code(image, ip - bias - 4, "\x01\x00\x00\xd4");
	/* syscall; int $0x80 */
	return dso_image__has_code(image, ip - bias - 2, "\x0f\x05") ||
	       dso_image__has_code(image, ip - bias - 2, "\xcd\x80");
}

/**
 * struct sweep - A pass over the instructions of a function that has an entry in a table.
 * @start: The function's start.
 * @end: Where the next entry starts.
 * @ip: The address of @insn.
 * @insn: The current instruction; all zeroes before the first.
 */
struct sweep {
	u64 start, end, ip;
	struct code_insn insn;
};

static struct sweep sweep__start(const struct code *code, u64 ip)
{
	struct cfi_lookup at = code__lookup(code, ip);
	u64 end = min(cfi_lookup__func_end(&at), at.func + RETURN_MAX);

	return (struct sweep){ .start = at.func, .end = at.func ? end : 0, .ip = at.func };
}

static bool sweep__next(struct sweep *sweep, const struct code *code)
{
	sweep->ip += sweep->insn.len;
	if (sweep->ip >= sweep->end)
		return false;

	/* Code without tables may lie between the function's end and the next entry. */
	if (sweep->insn.op != CODE_PLAIN && sweep->insn.op != CODE_COND) {
		struct cfi_lookup at = code__lookup(code, sweep->ip);

		if (!cfi_lookup__has_table(&at) || at.func != sweep->start)
			return false;
	}
	sweep->insn = code__decode(code, sweep->ip);
	return sweep->insn.op != CODE_UNREADABLE;
}

static bool sweep__may_jump_out(const struct sweep *sweep)
{
	return (sweep->insn.op == CODE_JUMP || sweep->insn.op == CODE_COND) &&
	       (sweep->insn.target < sweep->start || sweep->insn.target >= sweep->end);
}

bool code__comes_to_return(const struct code *code, u64 ip)
{
	struct sweep sweep = sweep__start(code, ip);

	/* @ip may lie within a call, so instructions are counted off from the function's start. */
	while (sweep__next(&sweep, code)) {
		if (sweep.ip + sweep.insn.len <= ip)
			continue;

		if (sweep.insn.op == CODE_RET)
			return true;
		if (sweep.insn.op == CODE_TRAP || sweep.insn.ends_thread ||
		    (sweep.insn.op == CODE_JUMP && sweep__may_jump_out(&sweep)))
			break;
	}
	return false;
}

bool code__never_returns(const struct code *code, u64 func)
{
	struct sweep sweep = sweep__start(code, func);

	while (sweep__next(&sweep, code)) {
		/* An interpreter's handlers jump to one another, under one rule for them all. */
		if (sweep.insn.op == CODE_RET ||
		    (sweep__may_jump_out(&sweep) &&
		     (!sweep.insn.target || code__is_frameless(code, sweep.ip))))
			return false;
	}
	return sweep.insn.op != CODE_UNREADABLE && sweep.ip - sweep.start < RETURN_MAX;
}
