// SPDX-License-Identifier: GPL-2.0
/* What kind of code a frame is in, and what that means for its stack. */
#include "unwind-stop.h"

#include <sys/mman.h>

#include "dso.h"
#include "dso-image.h"
#include "jit/generated.h"
#include "map.h"
#include "maps.h"
#include "thread.h"
#include "warn-once.h"

/* The dynamic linker's and musl's entry code has no rules, and is this short. */
#define ENTRY_CODE_MAX	64

static bool map__is_code(struct map *map)
{
	return map && map__dso(map) && (map__prot(map) & PROT_EXEC);
}

enum callchain_stop map__unwind_stop(struct map *map, u64 ip)
{
	const struct dso_image *image;
	struct dso *dso;
	u64 bias;

	if (!map__is_code(map))
		return CALLCHAIN_STOP_BAD_FRAME;

	dso = map__dso(map);
	if (dso__is_generated(dso))
		return CALLCHAIN_STOP_NO_UNWIND_INFO;

	image = map__image(map, ip, &bias);
	if (image) {
		bool is_entry_code = image->entry && ip - bias - image->entry < ENTRY_CODE_MAX;

		return is_entry_code ? CALLCHAIN_STOP_ROOT : CALLCHAIN_STOP_NO_UNWIND_INFO;
	}

	pr_warning_once_for(dso__long_name(dso),
			    "%s is missing or has changed since the recording: stacks end there.\n",
			    dso__long_name(dso));
	return CALLCHAIN_STOP_NO_BINARY;
}

void unwind_stack__settle(struct unwind_stack *stack, struct thread *thread)
{
	struct maps *maps = thread__maps(thread);
	struct map *map;
	u64 ip;

	for (unsigned int i = stack->user + 1; i < stack->nr; i++) {
		map = maps__find(maps, unwind_frame__lookup_ip(&stack->frames[i]));
		if (!map__is_code(map)) {
			stack->nr = i;
			stack->stop = stack->frames[i].origin == CALLCHAIN_ORIGIN_FP ?
				      CALLCHAIN_STOP_NO_UNWIND_INFO : CALLCHAIN_STOP_BAD_FRAME;
		}
		map__put(map);
	}

	/* The frame that a signal interrupted is in the handler's dump, unless far from it. */
	if (stack->stop == CALLCHAIN_STOP_DUMP_END && stack->nr > stack->user + 2 &&
	    unwind_stack__last(stack)->is_activation) {
		const struct unwind_frame *trampoline = unwind_stack__last(stack) - 1;

		if (trampoline->is_activation && trampoline->cfa &&
		    unwind__is_other_stack(trampoline[-1].cfa, trampoline->cfa))
			stack->stop = CALLCHAIN_STOP_OTHER_STACK;
	}
	if (stack->stop != CALLCHAIN_STOP_NO_UNWIND_INFO)
		return;

	ip = unwind_frame__lookup_ip(unwind_stack__last(stack));
	map = maps__find(maps, ip);
	stack->stop = map__unwind_stop(map, ip);
	map__put(map);
}
