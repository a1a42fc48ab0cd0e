/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_RULE_H
#define __PERF_UNWIND_CFI_RULE_H

#include "unwind-cfi/state.h"

struct Dwarf_Frame_s;

/* In place of a register: the CFA is loaded from a frame that has been realigned. */
#define CFI_CFA_INDIRECT	0xff

/**
 * struct cfi_rule - How to get from a frame at one address to its caller.
 * @func: Where the table entry that covers the address starts, in its file.
 * @next: The next rule in the list that owns this one; see cfi_rule__keep().
 * @full: For a rule that the fields below cannot express, libdw's form of it.
 * @same: The mask of registers that hold the caller's values.
 * @func_size: The distance from @func to the next entry; 0 if there is none.
 * @cfa_offset: The CFA is @cfa_reg plus this.
 * @height: In a rule from the code, the CFA minus the stack pointer; 0 if unknown.
 * @indirect: With CFI_CFA_INDIRECT, the CFA is the word at @indirect.reg plus
 *	@cfa_offset, plus @indirect.addend. The first @indirect.nr_slots of @saved
 *	count from that register.
 * @cfa_reg: See @cfa_offset.
 * @nr_saved: The length of @saved.
 * @root: There is no caller.
 * @signal: The caller was interrupted by a signal.
 * @frame_record: The frame pointer and the return address are saved side by
 *	side, and the frame pointer points at them.
 * @from_entry: It may hold from the start of its function on.
 * @clones: The thread has just come from clone(), and has no caller if that returned 0.
 * @switches: The function may have moved to another stack, so that only the
 *	frame pointer leads on. Without @frame_record, that is still its caller's.
 * @interrupts: The runtime made up the call: the caller was stopped at any address.
 * @two_records: It calls with the frame pointer at a second record, just below the true
 *	one, so that a chain has a word of junk before its return address.
 * @saved: The registers that are at the CFA plus an offset.
 */
struct cfi_rule {
	u64 func;
	struct cfi_rule *next;
	struct Dwarf_Frame_s *full;
	u64 same;
	u32 func_size;
	s32 cfa_offset;
	u32 height;
	struct {
		s16 addend;
		u8 reg, nr_slots;
	} indirect;
	u8 cfa_reg, nr_saved;
	bool root:1, signal:1, frame_record:1, from_entry:1, clones:1, switches:1, interrupts:1;
	bool two_records:1;
	struct cfi_slot {
		s32 reg:8, offset:24;
	} saved[];
};

/* Make a rule of libdw's, which it takes over. Returns NULL if it is unusable. */
struct cfi_rule *cfi_rule__new(const struct unwind_arch *arch, struct Dwarf_Frame_s *frame);
/* The rule of a signal trampoline that has none of its own. */
struct cfi_rule *cfi_rule__new_sigreturn(const struct unwind_arch *arch);
/* The rule of a function that has done nothing to the stack yet. */
struct cfi_rule *cfi_rule__new_entry(const struct unwind_arch *arch);
/* Replace the x86 rule of a function that keeps a frame record, though @rule does not say so. */
struct cfi_rule *cfi_rule__add_record(struct cfi_rule *rule, const struct unwind_arch *arch);
void cfi_rule__delete(struct cfi_rule *rule);

/* Give @rule, which may be NULL, to the list that starts at *@list. Returns @rule. */
struct cfi_rule *cfi_rule__keep(struct cfi_rule *rule, struct cfi_rule **list);
void cfi_rule__delete_list(struct cfi_rule *list);

/* Is the CFA at a fixed distance from the stack pointer? */
static inline bool cfi_rule__follows_sp(const struct cfi_rule *rule, const struct unwind_arch *arch)
{
	return !rule->full && rule->cfa_reg == arch->sp;
}

/* Is the stack as the call left it? */
static inline bool cfi_rule__is_frameless(const struct cfi_rule *rule,
					  const struct unwind_arch *arch)
{
	return cfi_rule__follows_sp(rule, arch) &&
	       rule->cfa_offset == (arch->link_register ? 0 : arch->word);
}

/* The slot in which a compact rule saves @reg, or NULL. */
const struct cfi_slot *cfi_rule__slot(const struct cfi_rule *rule, unsigned int reg);

/**
 * cfi_rule__step - Turn a frame's state into its caller's.
 * @rule: The rule at the frame's lookup address.
 * @state: The state, which is of no use after a failure.
 * @cfa: The frame's CFA. It is set whenever it is known, even on failure.
 *
 * Return: 0; -ERANGE if the return address is past the end of the dump; else -EINVAL.
 */
int cfi_rule__step(const struct cfi_rule *rule, struct cfi_state *state, u64 *cfa);

#endif /* __PERF_UNWIND_CFI_RULE_H */
