// SPDX-License-Identifier: GPL-2.0
/* JSON must be UTF-8, but the names of files, threads and symbols are any bytes. */
#include "json-string.h"

#include <string.h>
#include <linux/types.h>

/* The length of the multibyte character at @s; 0 if it is malformed. */
static int utf8_length(const u8 *s)
{
	static const u32 least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	int len = *s >= 0xf0 ? 4 : *s >= 0xe0 ? 3 : 2;
	u32 code = *s & (0x7f >> len);

	if (*s < 0xc0 || *s >= 0xf8)
		return 0;

	for (int i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	if (code < least[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return len;
}

void json__fputs(const char *text, FILE *fp)
{
	static const char special[] = "\"\\\b\f\n\r\t", escapes[] = "\"\\bfnrt";

	fputc('"', fp);
	for (const u8 *s = (const u8 *)text; *s;) {
		const char *found = strchr(special, *s);
		int len = *s < 0x80 ? 1 : utf8_length(s);

		if (found)
			fprintf(fp, "\\%c", escapes[found - special]);
		else if (*s < ' ')
			fprintf(fp, "\\u%04x", *s);
		else if (len)
			fwrite(s, 1, len, fp);
		else
			fputs("\\ufffd", fp);
		s += len ?: 1;
	}
	fputc('"', fp);
}
