// SPDX-License-Identifier: GPL-2.0
/* Give inlined functions a Self of their own. */
#include "inline-rows.h"

#include "addr_location.h"
#include "annotate.h"
#include "callchain.h"
#include "hist.h"
#include "map.h"
#include "srcline.h"
#include "strlist.h"
#include "symbol.h"
#include "symbol-cache.h"

bool merge_inlines;

void addr_location__enter_inlines(struct addr_location *al)
{
	struct inline_node *node;
	struct inline_list *innermost;

	if (!symbol_conf.inline_name || !al->map || !al->sym)
		return;

	node = symbol_cache__inlines(al->thread, al->map, al->addr, al->sym);
	if (!node || list_empty(&node->val))
		return;

	/* The list follows the order of call graphs, so the innermost is at either end. */
	if (callchain_param.order == ORDER_CALLEE)
		innermost = list_first_entry(&node->val, struct inline_list, list);
	else
		innermost = list_last_entry(&node->val, struct inline_list, list);
	if (!innermost->symbol || innermost->symbol == al->sym)
		return;

	al->sym = innermost->symbol;
	if (!symbol_conf.sym_list)
		return;

	/* --symbols was applied to the host function. Apply it to the inlined one instead. */
	al->filtered &= ~(1 << HIST_FILTER__SYMBOL);
	if (!strlist__has_entry(symbol_conf.sym_list, al->sym->name))
		al->filtered |= 1 << HIST_FILTER__SYMBOL;
}

int addr_location__annotate_host(struct addr_location *al, struct perf_sample *sample)
{
	struct addr_map_symbol host = {
		.ms = {
			.thread = al->thread,
			.map = al->map,
			.sym = al->sym ? map__find_symbol(al->map, al->addr) : NULL,
		},
		.al_addr = al->addr,
	};

	return addr_map_symbol__inc_samples(&host, sample);
}
