/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_JSON_STRING_H
#define __PERF_JSON_STRING_H

#include <stdio.h>

struct strbuf;

/* Write @text as a JSON string, in quotes. A byte that is no part of UTF-8 becomes U+FFFD. */
void json__fputs(const char *text, FILE *fp);

/* Write @text so that it neither starts a line nor steers a terminal. */
void fputs_printable(const char *text, FILE *fp);

/* Add @text with U+FFFD for each byte that is no part of UTF-8. Returns 0 or -ENOMEM. */
int strbuf_add_utf8(struct strbuf *sb, const char *text);

/* How many bytes at the start of @text are valid UTF-8. */
size_t utf8__span(const char *text);

#endif /* __PERF_JSON_STRING_H */
