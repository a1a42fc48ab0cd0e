// SPDX-License-Identifier: GPL-2.0
#include "stitch/json.h"

#include <inttypes.h>

void json__key(struct json *json, const char *key)
{
	/* The members of the outermost object get a line each. */
	if (json->depth == 1)
		fprintf(json->fp, "%s\n  \"%s\": ", json->empty ? "" : ",", key);
	else
		fprintf(json->fp, "%s\"%s\": ", json->empty ? "" : ", ", key);
	json->empty = false;
}

void json__number(struct json *json, const char *key, u64 value)
{
	json__key(json, key);
	fprintf(json->fp, "%" PRIu64, value);
}

void json__string(struct json *json, const char *key, const char *value)
{
	json__key(json, key);
	json__fputs(value, json->fp);
}

void json__open(struct json *json, const char *key)
{
	if (key)
		json__key(json, key);
	fputc('{', json->fp);
	json->depth++;
	json->empty = true;
}

void json__open_list(struct json *json, const char *key)
{
	json__key(json, key);
	fputc('[', json->fp);
}

void json__open_item(struct json *json, size_t index)
{
	fprintf(json->fp, "%s\n%*s", index ? "," : "", 2 * (json->depth + 1), "");
	json__open(json, /*key=*/NULL);
}

void json__close(struct json *json)
{
	json->depth--;
	json->empty = false;
	fputs(json->depth ? "}" : "\n}\n", json->fp);
}
