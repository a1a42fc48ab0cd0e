// SPDX-License-Identifier: GPL-2.0
/*
 * Go's frames on arm64. A function that has taken some of the stack has its return
 * address at SP, and the caller's frame pointer just below SP. No other register
 * survives a call.
 */
#include <endian.h>
#include <string.h>
#include <linux/bits.h>

#include "dso-image.h"
#include "unwind-cfi/arch-arm64.h"
#include "unwind-cfi/source-go.h"

#define INSN_SIZE	4
/* sub x29, sp, #8: it ends a prologue, and the epilogue of a leaf. */
#define SET_FP		0xd10023fd
/* ldp x29, x30, [sp, #-8], and ldur x29, [sp, #-8]: they start other epilogues. */
#define LOAD_FP_AND_LR	0xa97ffbfd
#define LOAD_FP		0xf85f83fd
/* ldr x29, [x28, #any]: the frame pointer that another goroutine had saved. */
#define LOAD_OTHER_FP		0xf940039d
#define LOAD_OTHER_FP_MASK	0xffc003ff

/* Holds the running goroutine. */
#define GO_G_REG	28
/* In bytes: what a signal handler takes of the stack to save LR, before it makes up a call. */
#define INJECTED_SIZE	16
/* In instructions: the most that come between a prologue's move of SP and its SET_FP. */
#define PROLOGUE_REST_MAX	2
/* In bytes: what struct cfi_slot can reach. */
#define FRAME_SIZE_MAX	((1 << 23) - 2 * INJECTED_SIZE)

static u32 go_site__insn(const struct go_site *site, u64 addr)
{
	const u8 *bytes = dso_image__at(site->image, addr, INSN_SIZE);
	u32 insn = 0;

	if (bytes)
		memcpy(&insn, bytes, INSN_SIZE);
	return le32toh(insn);
}

/* The address from which x29 points at the function's frame record; 0 if it has none. */
static u64 go_site__prologue_end(const struct go_site *site)
{
	struct go_range first;

	if (!go_func__first_sp_delta(&site->func, &first))
		return 0;

	for (int i = 0; i <= PROLOGUE_REST_MAX; i++) {
		if (go_site__insn(site, first.start + i * INSN_SIZE) == SET_FP)
			return first.start + (i + 1) * INSN_SIZE;
	}
	return 0;
}

static bool go_site__loads_other_fp(const struct go_site *site)
{
	for (u64 addr = site->func.start; addr < site->addr; addr += INSN_SIZE) {
		u32 insn = go_site__insn(site, addr);

		if (!insn || (insn & LOAD_OTHER_FP_MASK) == LOAD_OTHER_FP)
			return true;
	}
	return false;
}

/* Is x29 the caller's again, though the frame is still there? */
static bool go_site__has_restored_fp(const struct go_site *site)
{
	u32 before = go_site__insn(site, (site->addr & -INSN_SIZE) - INSN_SIZE);

	return before == LOAD_FP_AND_LR || before == LOAD_FP;
}

bool go_site__fill_arm64(const struct go_site *site, struct cfi_rule *rule)
{
	u64 prologue_end = go_site__prologue_end(site);

	if (site->delta > FRAME_SIZE_MAX || (rule->interrupts && !site->delta))
		return false;

	rule->same = BIT_ULL(GO_G_REG);
	if (rule->interrupts) {
		rule->cfa_offset += INJECTED_SIZE;
		go_rule__save(rule, ARM64_PC, -rule->cfa_offset);
		go_rule__save(rule, ARM64_LR, -INJECTED_SIZE);
	} else if (site->delta) {
		go_rule__save(rule, ARM64_LR, -rule->cfa_offset);
	} else {
		rule->same |= BIT_ULL(ARM64_LR);
	}

	rule->frame_record = prologue_end && site->delta && site->addr >= prologue_end &&
			     !go_site__has_restored_fp(site);
	if (rule->frame_record)
		go_rule__save(rule, ARM64_FP, -rule->cfa_offset - 8);
	else if (site->delta || go_site__insn(site, site->addr) != SET_FP)
		rule->same |= BIT_ULL(ARM64_FP);

	/* No function switches in its prologue or its epilogue. */
	if (prologue_end && !rule->frame_record)
		rule->switches = false;
	return !rule->switches || (rule->frame_record && !go_site__loads_other_fp(site));
}
