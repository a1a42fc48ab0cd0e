// SPDX-License-Identifier: GPL-2.0
/* JSON must be UTF-8, but the names of files, threads and symbols are any bytes. */
#include "json-string.h"

#include <string.h>
#include <linux/types.h>

#include "strbuf.h"

#define UNICODE_MAX	0x10ffff
#define SURROGATE_MIN	0xd800
#define SURROGATE_MAX	0xdfff
/* U+FFFD */
#define REPLACEMENT	"\xef\xbf\xbd"

/* The bytes of the character that @text starts with; 0 if it is malformed. */
static int utf8__length(const char *text)
{
	/* A character that could be written with fewer bytes is malformed. */
	static const u32 least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const u8 *s = (const u8 *)text;
	u32 code;
	int len;

	/* The first byte is 0xxxxxxx, 110xxxxx, 1110xxxx or 11110xxx. */
	if (*s < 0x80)
		return 1;
	if ((*s & 0xe0) == 0xc0)
		len = 2;
	else if ((*s & 0xf0) == 0xe0)
		len = 3;
	else if ((*s & 0xf8) == 0xf0)
		len = 4;
	else
		return 0;

	/* Each of the others is 10xxxxxx. */
	code = *s & (0x7f >> len);
	for (int i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	if (code >= SURROGATE_MIN && code <= SURROGATE_MAX)
		return 0;
	return code >= least[len] && code <= UNICODE_MAX ? len : 0;
}

size_t utf8__span(const char *text)
{
	size_t span = 0;
	int len;

	while (text[span] && (len = utf8__length(text + span)) != 0)
		span += len;
	return span;
}

int strbuf_add_utf8(struct strbuf *sb, const char *text)
{
	int err = 0;

	while (!err && *text) {
		size_t valid = utf8__span(text);

		err = strbuf_add(sb, text, valid);
		text += valid;
		/* The kernel cuts a thread's name at 15 bytes, even inside a character. */
		if (!err && *text) {
			err = strbuf_addstr(sb, REPLACEMENT);
			text++;
		}
	}
	return err;
}

void fputs_printable(const char *text, FILE *fp)
{
	for (; *text; text++)
		fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, fp);
}

void json__fputs(const char *text, FILE *fp)
{
	static const char special[] = "\"\\\b\f\n\r\t", escapes[] = "\"\\bfnrt";

	fputc('"', fp);
	for (const u8 *s = (const u8 *)text; *s;) {
		const char *found = strchr(special, *s);
		int len = utf8__length((const char *)s);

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
