// SPDX-License-Identifier: GPL-2.0
#include "walker/compare.h"

#include <inttypes.h>

#include "debug.h"
#include "unwind-stack.h"

static bool stacks_agree(const struct unwind_stack *dumped, u64 dump_end,
			 const struct unwind_stack *walked)
{
	bool in_dump = true;

	if (walked->nr < dumped->nr)
		return false;

	for (unsigned int i = 0; i < dumped->nr; i++) {
		const struct unwind_frame *a = &dumped->frames[i], *b = &walked->frames[i];

		if (a->ip != b->ip || (in_dump && a->origin != b->origin))
			return false;

		in_dump &= b->cfa <= dump_end;
		if (in_dump && (a->cfa != b->cfa || a->func != b->func || a->state != b->state ||
				a->is_activation != b->is_activation))
			return false;
	}

	if (!in_dump && dumped->stop != CALLCHAIN_STOP_ROOT)
		return true;
	return walked->nr == dumped->nr && walked->stop == dumped->stop;
}

static void unwind_stack__debug(const struct unwind_stack *stack, const char *name)
{
	pr_debug("%s, stop %d:\n", name, stack->stop);
	for (unsigned int i = 0; i < stack->nr; i++) {
		const struct unwind_frame *frame = &stack->frames[i];

		pr_debug("  %#" PRIx64 ", origin %d, CFA %#" PRIx64 ", state %08x\n", frame->ip,
			 frame->origin, frame->cfa, frame->state);
	}
}

bool unwind_stack__bears_out(const struct unwind_stack *dumped, u64 dump_end,
			     const struct unwind_stack *walked)
{
	if (stacks_agree(dumped, dump_end, walked))
		return true;

	pr_debug("A walk differs from its dump, which ends at %#" PRIx64 ".\n", dump_end);
	unwind_stack__debug(dumped, "Dumped");
	unwind_stack__debug(walked, "Walked");
	return false;
}
