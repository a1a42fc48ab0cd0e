/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_JSON_STRING_H
#define __PERF_JSON_STRING_H

#include <stdio.h>

/* Write @text as a JSON string, in quotes. A byte that is no part of UTF-8 becomes U+FFFD. */
void json__fputs(const char *text, FILE *fp);

/* How many bytes at the start of @text are valid UTF-8. */
size_t utf8__span(const char *text);

#endif /* __PERF_JSON_STRING_H */
