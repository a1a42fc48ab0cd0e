// SPDX-License-Identifier: GPL-2.0
/* The names of functions, without what clutters them or changes from build to build. */
#include "profile/names.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "strbuf.h"

#define ANONYMOUS	"(anonymous namespace)::"
#define CLONE		" [clone ."
#define DIGITS		"0123456789"

static bool is_word_char(char c)
{
	return isalnum(c) || c == '_' || c & 0x80;
}

/* The length of the like of "operator<<" at @pos, whose signs are no brackets; or 0. */
static size_t operator_length(const char *name, const char *pos)
{
	static const char * const signs[] = {
		"()", "[]", " new[]", " delete[]",
		"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">",
	};
	size_t word = strlen("operator");

	if (*pos != 'o' || !strstarts(pos, "operator") || (pos > name && is_word_char(pos[-1])))
		return 0;

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (strstarts(pos + word, signs[i]))
			return word + strlen(signs[i]);
	}
	return 0;
}

/* What follows the bracket that closes the one at @pos; NULL if none does. */
static const char *skip_group(const char *name, const char *pos)
{
	const char open = *pos, close = open == '<' ? '>' : open == '(' ? ')' : ']';
	int depth = 0, parentheses = 0;

	while (*pos) {
		size_t operator = operator_length(name, pos);

		if (operator || strstarts(pos, "->")) {
			pos += operator ?: 2;
			continue;
		}

		/* In parentheses, '<' and '>' may compare. */
		if (open == '<' && strchr("()", *pos))
			parentheses += *pos == '(' ? 1 : -1;
		else if (*pos == open && !parentheses)
			depth++;
		else if (*pos == close && !parentheses && !--depth)
			return pos + 1;
		pos++;
	}
	return NULL;
}

/* The end of the arguments, parameters or tag at @pos; NULL if none start there. */
static const char *skip_clutter(const char *name, const char *pos, bool after_name)
{
	static const char * const qualifiers[] = { " const", " volatile", " &&", " &" };
	/* Rust has "f::<T>", and C++ "operator< <T>". */
	bool set_off = strstarts(pos, "::<") || (after_name && strstarts(pos, " <"));
	const char *start = set_off ? strchr(pos, '<') : pos, *end;

	if (!set_off && (!after_name || !strchr("<([", *pos)))
		return NULL;
	/* These are the names of Java's constructors. */
	if (strstarts(start, "<init>") || strstarts(start, "<clinit>"))
		return NULL;

	end = skip_group(name, start);
	for (size_t i = 0; end && *start == '(' && i < ARRAY_SIZE(qualifiers); i++) {
		if (strstarts(end, qualifiers[i]))
			end += strlen(qualifiers[i]);
	}
	/* Python's "py::<module>:file" has none of these after it. */
	return end && (strstarts(end, "::") || strchr("<([ #.,)@*&", *end)) ? end : NULL;
}

/* As in "@@GLIBC_2.34", but not "@plt". */
static bool is_version(const char *text)
{
	return text[0] == '@' && (text[1] == '@' || isupper(text[1])) && !strchr(text, ' ');
}

/* @out has all that comes before a function's parameters. */
static int drop_return_type(struct strbuf *out)
{
	/* There is a space in "operator new", and in the name of a thunk. */
	const char *limit = strstr(out->buf, "operator") ?: out->buf + out->len;
	const char *space = memrchr(out->buf, ' ', limit - out->buf);
	size_t len;

	if (!space || strchr(out->buf, '/') || strstr(out->buf, " thunk to "))
		return 0;

	len = strlen(space + 1);
	memmove(out->buf, space + 1, len);
	return strbuf_setlen(out, len);
}

/* Add the text from @pos to @end, less the clutter. */
static int add_plain(struct strbuf *out, const char *name, const char *pos, const char *end)
{
	bool after_name = false;
	int err = 0;

	while (!err && pos < end) {
		const char *next = skip_clutter(name, pos, after_name);
		size_t operator = operator_length(name, pos);

		if (next) {
			err = *pos == '(' ? drop_return_type(out) : 0;
			pos = next;
		} else if (is_version(pos) || strstarts(pos, CLONE)) {
			break;
		} else if (strstarts(pos, ANONYMOUS)) {
			pos += strlen(ANONYMOUS);
		} else {
			err = strbuf_add(out, pos, operator ?: 1);
			after_name = operator || is_word_char(*pos) ||
				     (after_name && strchr("=!+-*/%&|^~", *pos));
			pos += operator ?: 1;
		}
	}
	return err;
}

/* Where the type ends in Rust's "<Type as Trait>", which ends before @end. */
static const char *rust_type_end(const char *name, const char *end)
{
	const char *pos = name + 1;

	while (pos < end - 1 && !strstarts(pos, " as "))
		pos = (strchr("<([", *pos) ? skip_group(name, pos) : NULL) ?: pos + 1;
	return min(pos, end - 1);
}

/* What follows the "net/" of Go's "net/http.Serve". */
static const char *skip_import_path(const char *name)
{
	const char *start = name, *pos;

	for (pos = name; is_word_char(*pos) || (*pos && strchr("./-~%", *pos)); pos++) {
		if (*pos == '/')
			start = pos + 1;
	}
	return islower(*name) && memchr(start, '.', pos - start) ? start : name;
}

int name__shorten(const char *name, struct strbuf *out)
{
	const char *rest = skip_import_path(name);
	const char *type_end = *name == '<' ? skip_group(name, name) : NULL;
	int err = strbuf_setlen(out, 0);

	/* The like of "[libc.so.6]" is no function's name. */
	if (*name == '[')
		return err ?: strbuf_addstr(out, name);

	if (!err && type_end && strstarts(type_end, "::")) {
		err = add_plain(out, name, name + 1, rust_type_end(name, type_end));
		rest = type_end;
	}
	err = err ?: add_plain(out, name, rest, rest + strlen(rest));
	if (!err && !out->len)
		err = strbuf_addstr(out, name);
	return err ? -ENOMEM : 0;
}

/* Is all of @text a run of suffixes, such as ".constprop.0.isra.0" or " [clone .cold]"? */
static bool is_clone_suffix(const char *text)
{
	/* With the dot and a number, since Go may have a method of such a name. */
	static const char * const numbered[] = {
		".isra.", ".constprop.", ".part.", ".cold.", ".lto_priv.", ".llvm.", ".__uniq.",
		".specialized.",
	};

	while (*text) {
		const char *start = text;

		if (strstarts(text, CLONE))
			return true;

		for (size_t i = 0; i < ARRAY_SIZE(numbered); i++) {
			size_t len = strlen(numbered[i]);

			if (strstarts(text, numbered[i]) && isdigit(text[len]))
				text += len + strspn(text + len, DIGITS);
		}
		if (text == start)
			return !strcmp(text, ".cold") || !strcmp(text, ".localalias");
	}
	return true;
}

size_t name__without_clones(const char *name)
{
	size_t len = strcspn(name, ". ");

	while (name[len] && (!len || !is_clone_suffix(name + len)))
		len += 1 + strcspn(name + len + 1, ". ");
	return len;
}
