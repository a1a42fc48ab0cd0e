/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINES_DWARF_PACKAGE_H
#define __PERF_INLINES_DWARF_PACKAGE_H

#include <elfutils/libdw.h>

/* A .dwp file, which libdw reads by itself only from version 0.191 on. */
struct dwarf_package;

/* Returns NULL unless @path is a package in our byte order. No descriptor stays open. */
struct dwarf_package *dwarf_package__new(const char *path);
void dwarf_package__delete(struct dwarf_package *dwp);

/**
 * dwarf_package__unit() - Find the split unit that belongs to a skeleton.
 * @dwp: The package, or NULL.
 * @skeleton: The DIE of the skeleton unit, in the binary.
 * @unit: Set to the DIE of the split unit, which lives as long as @dwp.
 *
 * libdw does not link the two. It takes the base address of @unit to be 0, so
 * the caller adds the skeleton's to ranges that count from there.
 *
 * Return: 0, or -ENOENT.
 */
int dwarf_package__unit(struct dwarf_package *dwp, Dwarf_Die *skeleton, Dwarf_Die *unit);

#endif /* __PERF_INLINES_DWARF_PACKAGE_H */
