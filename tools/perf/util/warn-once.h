/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WARN_ONCE_H
#define __PERF_WARN_ONCE_H

#include <errno.h>

#include "debug.h"
#include "strlist.h"

static inline bool warn_once__is_first(struct strlist **warned, const char *name)
{
	if (!*warned)
		*warned = strlist__new(/*list=*/NULL, /*config=*/NULL);
	return !*warned || strlist__add(*warned, name) != -EEXIST;
}

/* Warn once for each file @name, though a command may read a recording several times. */
#define pr_warning_once_for(name, fmt, ...)			\
	do {							\
		static struct strlist *warned;			\
								\
		if (warn_once__is_first(&warned, name))		\
			pr_warning(fmt, ##__VA_ARGS__);		\
	} while (0)

#endif /* __PERF_WARN_ONCE_H */
