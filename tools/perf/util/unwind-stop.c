// SPDX-License-Identifier: GPL-2.0
/* What kind of code a frame is in, and what that means for its stack. */
#include "unwind-stop.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#include "dso.h"
#include "dso-image.h"
#include "jit/generated.h"
#include "map.h"
#include "maps.h"
#include "thread.h"
#include "warn-once.h"

static bool map__is_code(struct map *map)
{
	return map && map__dso(map) && (map__prot(map) & PROT_EXEC);
}

/* .NET and Wine map PE files. Their code is there, but has no tables that we read. */
static bool dso__is_foreign(struct dso *dso, struct machine *machine)
{
	const char *suffix = strrchr(dso__long_name(dso), '.');
	u8 magic[SELFMAG];

	if (dso__has_build_id(dso))
		return false;
	if (suffix && !strcmp(suffix, ".dll"))
		return true;

	return dso__data_read_offset(dso, machine, 0, magic, SELFMAG) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG);
}

enum callchain_stop maps__unwind_stop(struct maps *maps, struct map *map, u64 ip)
{
	struct dso *dso;
	u64 bias;

	if (!map__is_code(map))
		return CALLCHAIN_STOP_BAD_FRAME;

	dso = map__dso(map);
	if (dso__is_generated(dso) || map__image(map, ip, &bias) ||
	    dso__is_foreign(dso, maps__machine(maps)))
		return CALLCHAIN_STOP_NO_UNWIND_INFO;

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
	stack->stop = maps__unwind_stop(maps, map, ip);
	map__put(map);
}
