/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SYMBOL_LAZY_H
#define __PERF_SYMBOL_LAZY_H

/*
 * A large C++ library has tens of thousands of symbols, of which a profile hits
 * few. Leave their names mangled until they are looked up, by address or by name,
 * and then put a new symbol in the place of the old.
 */

#include <stdbool.h>

struct dso;
struct symbol;

/* For a tool with one thread, which never lists the symbols of a user space dso. */
void symbol__demangle_lazily(void);

/* Whether a symbol of @dso keeps the name @name until it is looked up. */
bool dso__defers_demangling(struct dso *dso, const char *name);

/* Return @sym, which may be NULL, or the demangled symbol that replaces it. */
struct symbol *dso__demangle_symbol(struct dso *dso, struct symbol *sym);

/* Demangle all symbols, or only those that compete with another name for an address. */
void dso__demangle_all(struct dso *dso);
void dso__demangle_aliases(struct dso *dso);

#endif /* __PERF_SYMBOL_LAZY_H */
