// SPDX-License-Identifier: GPL-2.0
#include "unwind-cfi/stride.h"

#include <linux/bits.h>
#include <linux/perf_event.h>

#include "code/flow.h"
#include "machine.h"
#include "maps.h"
#include "unwind-cfi/arch-x86.h"
#include "unwind-cfi/rule.h"

#define WORD	((int)sizeof(u64))

bool cfi_lookup__is_plain(const struct cfi_lookup *at, const struct unwind_arch *arch)
{
	const struct cfi_rule *rule = at->rule;
	const struct cfi_slot *ra;

	if (arch != &unwind_arch__x86_64 || at->stop == CALLCHAIN_STOP_ROOT ||
	    !cfi_lookup__has_table(at) || rule->full || rule->signal || rule->interrupts ||
	    rule->switches || rule->clones ||
	    (rule->cfa_reg != X86_64_RSP && rule->cfa_reg != X86_64_RBP))
		return false;

	for (unsigned int i = 0; i < rule->nr_saved; i++) {
		if (rule->saved[i].offset >= 0 || rule->saved[i].offset % WORD ||
		    rule->saved[i].reg == X86_64_RSP)
			return false;
	}
	ra = cfi_rule__slot(rule, X86_64_RIP);
	return ra && ra->offset == -WORD;
}

/* Does the dump have all that @rule saves below @top, which is the CFA in words from its start? */
static inline bool has_slots(const struct cfi_rule *rule, const u64 *words, u64 top)
{
	for (unsigned int i = 0; i < rule->nr_saved; i++) {
		u64 index = top + rule->saved[i].offset / WORD;

		if (index >= top || words[index] == UNWIND_DUMP_HOLE)
			return false;
	}
	return true;
}

bool cfi__stride(struct unwind_stack *stack, const struct code *code, struct cfi_state *state,
		 struct cfi_frame *last)
{
	struct addr_cache *cache = &maps__machine(code->maps)->code_caches.frames;
	struct unwind_frame *frame = unwind_stack__last(stack), *first = frame;
	struct unwind_frame *end = stack->frames + min(stack->max, stack->alloc) - 1;
	const u64 code_id = maps__code_id(code->maps);
	const struct unwind_dump dump = state->dump;
	const struct cfi_frame *known = last;
	u64 *regs = state->regs, valid = state->valid;

	while (known->is_plain && frame < end) {
		const struct cfi_rule *rule = known->at.rule;
		u64 cfa = regs[rule->cfa_reg] + rule->cfa_offset, offset = cfa - dump.start;
		const struct cfi_frame *caller;
		const u64 *top;

		if (!(valid & BIT_ULL(rule->cfa_reg)) || cfa <= regs[X86_64_RSP] ||
		    offset > dump.size || offset % WORD ||
		    !has_slots(rule, dump.data, offset / WORD))
			break;

		top = dump.data + offset / WORD;
		unwind_dump__prefetch(&dump, cfa);
		caller = addr_cache__find(cache, &checked_frames,
					  (struct addr_key){ code_id, top[-1], known->at.func });
		if (!caller || !caller->possible || caller->planted)
			break;

		valid = (valid & rule->same) | BIT_ULL(X86_64_RSP);
		regs[X86_64_RSP] = cfa;
		for (unsigned int i = 0; i < rule->nr_saved; i++) {
			regs[rule->saved[i].reg] = top[rule->saved[i].offset / WORD];
			valid |= BIT_ULL(rule->saved[i].reg);
		}

		frame->cfa = cfa;
		frame->func = known->at.func;
		frame->state = cfi_regs__hash(regs, valid & X86_64_CALLEE_SAVED);
		*++frame = (struct unwind_frame){
			.ip = top[-1],
			.origin = known->at.origin,
			.cpumode = PERF_RECORD_MISC_USER,
		};
		known = caller;
	}

	if (frame == first)
		return false;

	stack->nr += frame - first;
	state->valid = valid;
	*last = *known;
	return true;
}
