// SPDX-License-Identifier: GPL-2.0
/*
 * Go's frames on x86. The return address is just above what the table says that
 * a function has taken of the stack. No register survives a call but BP, which
 * on x86-64 is saved below the return address, by one of two prologues:
 *
 *	sub	$N, %rsp		(up to Go 1.20)		push	%rbp
 *	mov	%rbp, N-8(%rsp)					mov	%rsp, %rbp
 *	lea	N-8(%rsp), %rbp					sub	$N-8, %rsp
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "dso-image.h"
#include "unwind-cfi/arch-x86.h"
#include "unwind-cfi/source-go.h"

#define PUSH_RBP	"\x55"
#define MOV_RSP_TO_RBP	"\x48\x89\xe5"
#define RET		"\xc3"
#define SYSCALL		"\x0f\x05"
/* These go on with a displacement, or an immediate, of so many bits. */
#define STORE_RBP_0	"\x48\x89\x2c\x24"
#define STORE_RBP_8	"\x48\x89\x6c\x24"
#define STORE_RBP_32	"\x48\x89\xac\x24"
#define LEA_RBP_8	"\x48\x8d\x6c\x24"
#define LEA_RBP_32	"\x48\x8d\xac\x24"
#define ADD_RSP_8	"\x48\x83\xc4"
#define ADD_RSP_32	"\x48\x81\xc4"
/* How 128 is added in few bytes. */
#define SUB_RSP_MINUS_128	"\x48\x83\xec\x80"

#define CODE_SIZE(code)	(sizeof(code) - 1)

/**
 * struct prologue - How a function sets up its frame record.
 * @saved: The address from which the caller's BP is in its slot.
 * @done: The address from which BP points at that slot.
 * @pushes: It is of the newer kind, whose epilogue pops BP last.
 */
struct prologue {
	u64 saved, done;
	bool pushes;
};

static bool prologue__read(struct prologue *prologue, const struct go_site *site)
{
	const struct dso_image *image = site->image;
	struct go_range first;
	unsigned int size;

	if (!go_func__first_sp_delta(&site->func, &first))
		return false;

	if (first.value == 8 &&
	    dso_image__has_code(image, first.start - 1, PUSH_RBP MOV_RSP_TO_RBP)) {
		*prologue = (struct prologue){
			.saved = first.start,
			.done = first.start + CODE_SIZE(MOV_RSP_TO_RBP),
			.pushes = true,
		};
		return true;
	}

	if (dso_image__has_code(image, first.start, STORE_RBP_0))
		size = CODE_SIZE(STORE_RBP_0);
	else if (dso_image__has_code(image, first.start, STORE_RBP_8))
		size = CODE_SIZE(STORE_RBP_8) + 1;
	else if (dso_image__has_code(image, first.start, STORE_RBP_32))
		size = CODE_SIZE(STORE_RBP_32) + 4;
	else
		return false;

	/* The lea is as long as the mov. */
	*prologue = (struct prologue){
		.saved = first.start + size,
		.done = first.start + 2 * size,
	};
	return true;
}

/* The older epilogue has restored BP when it comes to give the frame up. */
static bool go_site__drops_frame(const struct go_site *site)
{
	const struct dso_image *image = site->image;
	struct go_range here, next;

	if (!dso_image__has_code(image, site->addr, ADD_RSP_8) &&
	    !dso_image__has_code(image, site->addr, ADD_RSP_32) &&
	    !dso_image__has_code(image, site->addr, SUB_RSP_MINUS_128))
		return false;

	return go_func__sp_delta(&site->func, site->addr, &here) &&
	       here.end - site->addr <= CODE_SIZE(ADD_RSP_32) + 4 &&
	       go_func__sp_delta(&site->func, here.end, &next) && !next.value;
}

/* The first address of the function, from @start on, that has the bytes of @code; else 0. */
static u64 go_site__find(const struct go_site *site, u64 start, const char *code)
{
	size_t size = start < site->func.end ? site->func.end - start : 0;
	const u8 *bytes = dso_image__at(site->image, start, size);
	const u8 *found = bytes ? memmem(bytes, size, code, strlen(code)) : NULL;

	return found ? start + (found - bytes) : 0;
}

/* Assembly that realigns its frame may keep the old SP in BP, which then points at stale data. */
static bool go_site__repoints_bp(const struct go_site *site, const struct prologue *prologue)
{
	return go_site__find(site, prologue->done, MOV_RSP_TO_RBP) ||
	       go_site__find(site, prologue->done, LEA_RBP_8) ||
	       go_site__find(site, prologue->done, LEA_RBP_32);
}

/* The runtime's clone() has the new thread's code after the return of the old one. */
static void go_site__fill_clone(const struct go_site *site, struct cfi_rule *rule)
{
	u64 syscall = go_site__find(site, site->func.start, SYSCALL);
	u64 ret = syscall ? go_site__find(site, syscall, RET) : 0;

	if (!ret)
		return;

	rule->switches = false;
	rule->clones = site->addr > syscall;
	rule->root = site->addr > ret;
}

bool go_site__fill_x86_64(const struct go_site *site, struct cfi_rule *rule)
{
	struct prologue prologue;
	bool has_frame = prologue__read(&prologue, site);
	bool is_saved = has_frame && site->delta && site->addr >= prologue.saved;

	rule->cfa_offset += 8;
	go_rule__save(rule, X86_64_RIP, -8);

	/* R14 holds the goroutine, which tells apart those that had one stack in turn. */
	rule->same = BIT_ULL(X86_64_R14);
	if (is_saved)
		go_rule__save(rule, X86_64_RBP, -16);
	else if (has_frame || !site->delta)
		rule->same |= BIT_ULL(X86_64_RBP);

	rule->frame_record = is_saved && site->addr >= prologue.done &&
			     (prologue.pushes || !go_site__drops_frame(site));

	/* Newer assemblers add a prologue to this function, which makes a record by hand too. */
	rule->two_records = has_frame && prologue.pushes &&
			    !strcmp(site->func.name, "crosscall2") &&
			    go_site__repoints_bp(site, &prologue);

	/* No function switches in its prologue or its epilogue. */
	if (has_frame && !rule->frame_record)
		rule->switches = false;
	if (!strcmp(site->func.name, "runtime.clone"))
		go_site__fill_clone(site, rule);
	if (!rule->switches)
		return true;

	/* Without a frame, only the runtime's functions are known to leave BP alone. */
	return has_frame ? !go_site__repoints_bp(site, &prologue) :
			   strstarts(site->func.name, "runtime.");
}

bool go_site__fill_i386(const struct go_site *site __maybe_unused, struct cfi_rule *rule)
{
	rule->cfa_offset += 4;
	go_rule__save(rule, I386_EIP, -4);

	/* There are no frame pointers. */
	return !rule->switches;
}
