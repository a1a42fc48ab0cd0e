// SPDX-License-Identifier: GPL-2.0
/* Give inlined functions a Self of their own. */
#include "inline-rows.h"

#include "addr_location.h"
#include "annotate.h"
#include "callchain.h"
#include "dso.h"
#include "hist.h"
#include "map.h"
#include "srcline.h"
#include "strlist.h"
#include "symbol.h"

bool merge_inlines;

static struct inline_node *addr_location__inlines(struct addr_location *al)
{
	u64 addr = map__rip_2objdump(al->map, al->addr);
	struct dso *dso = map__dso(al->map);
	struct inline_node *node = inlines__tree_find(dso__inlined_nodes(dso), addr);

	if (!node) {
		node = dso__parse_addr_inlines(dso, addr, al->sym);
		if (node)
			inlines__tree_insert(dso__inlined_nodes(dso), node);
	}
	return node;
}

void addr_location__enter_inlines(struct addr_location *al)
{
	struct inline_node *node;
	struct inline_list *innermost;

	if (!symbol_conf.inline_name || !al->map || !al->sym)
		return;

	node = addr_location__inlines(al);
	if (!node || list_empty(&node->val))
		return;

	/* The list is in the order of call graphs. */
	if (callchain_param.order == ORDER_CALLEE)
		innermost = list_first_entry(&node->val, struct inline_list, list);
	else
		innermost = list_last_entry(&node->val, struct inline_list, list);
	if (!innermost->symbol || innermost->symbol == al->sym)
		return;

	al->sym = innermost->symbol;
	if (!symbol_conf.sym_list)
		return;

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
