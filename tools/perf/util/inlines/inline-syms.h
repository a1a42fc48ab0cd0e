/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINES_INLINE_SYMS_H
#define __PERF_INLINES_INLINE_SYMS_H

#include "hashmap.h"

struct dso;
struct inline_node;
struct symbol;

/**
 * struct inline_syms - The symbols of the inlined functions of a dso.
 * @dso: That dso.
 * @by_name: From the address of a name to its symbols, one for each function that it is in.
 *
 * All addresses of an inlined function within one outer function share a
 * symbol. The first inline_list that has it owns it, and the others borrow it.
 */
struct inline_syms {
	struct dso *dso;
	struct hashmap by_name;
};

void inline_syms__init(struct inline_syms *syms, struct dso *dso);

/* Forget all symbols, as is due when the owner of any is freed. */
void inline_syms__clear(struct inline_syms *syms);

/**
 * inline_syms__append() - Add the frame of an inlined function to a node.
 * @syms: The symbols so far.
 * @name: The function's name, not demangled. It stays at this address for as long as @syms.
 * @outer: The function that it is inlined in, or NULL.
 * @srcline: The frame's source line. On success, the node owns it.
 * @node: The frames of an address.
 *
 * Return: 0 or -ENOMEM.
 */
int inline_syms__append(struct inline_syms *syms, const char *name, const struct symbol *outer,
			char *srcline, struct inline_node *node);

#endif /* __PERF_INLINES_INLINE_SYMS_H */
