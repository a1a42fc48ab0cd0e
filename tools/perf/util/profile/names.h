/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROFILE_NAMES_H
#define __PERF_PROFILE_NAMES_H

#include <stddef.h>

struct strbuf;

/**
 * name__shorten - Drop from a function's name what a reader does not look for first.
 * @name: A demangled name in any language.
 * @out: The short name replaces what this holds.
 *
 * Types, template arguments, versions, Rust's traits and Go's import paths go:
 *
 *   std::vector<int, std::allocator<int> >::push_back(int&&)   std::vector::push_back
 *   <alloc::vec::Vec<T> as core::ops::Drop>::drop              alloc::vec::Vec::drop
 *   net/http.(*conn).serve                                     http.(*conn).serve
 *
 * What is not understood stays.
 *
 * Return: 0 or -ENOMEM.
 */
int name__shorten(const char *name, struct strbuf *out);

/* The length of @name without what a compiler adds for a copy or a part, as in "f.isra.0". */
size_t name__without_clones(const char *name);

#endif /* __PERF_PROFILE_NAMES_H */
