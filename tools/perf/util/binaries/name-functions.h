/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BINARIES_NAME_FUNCTIONS_H
#define __PERF_BINARIES_NAME_FUNCTIONS_H

#include <linux/compiler.h>

#include "symbol_conf.h"

struct dso;

#define OPT_NAME_FUNCTIONS()						\
	OPT_BOOLEAN(0, "name-functions", &symbol_conf.name_functions,	\
		    "name each stripped function by its address, as in libz.so.1+0x3c40")

/**
 * dso__name_functions() - Give a symbol to each function that has only an unwind entry.
 * @dso: A dso whose own symbols are loaded, and whose lock the caller holds.
 *
 * The name is the file's, and the function's address as linked. Code that has
 * neither a symbol nor an entry stays without a name.
 *
 * Return: The number of symbols that were added.
 */
#ifdef HAVE_LIBDW_SUPPORT
int dso__name_functions(struct dso *dso);
#else
static inline int dso__name_functions(struct dso *dso __maybe_unused)
{
	return 0;
}
#endif

#endif /* __PERF_BINARIES_NAME_FUNCTIONS_H */
