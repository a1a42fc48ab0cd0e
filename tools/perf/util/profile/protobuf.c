// SPDX-License-Identifier: GPL-2.0
#include "profile/protobuf.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#ifdef HAVE_ZLIB_SUPPORT
#include <zlib.h>
#endif

#include "debug.h"

#define WIRE_VARINT	0
#define WIRE_BYTES	2
#define WIRE_TYPE_BITS	3
#define VARINT_MAX	10

void protobuf__init(struct protobuf *pb)
{
	*pb = (struct protobuf){ .bytes = STRBUF_INIT };
}

void protobuf__exit(struct protobuf *pb)
{
	strbuf_release(&pb->bytes);
}

static void protobuf__add(struct protobuf *pb, const void *data, size_t size)
{
	if (!pb->failed && strbuf_add(&pb->bytes, data, size))
		pb->failed = true;
}

/* Seven bits to a byte, the lowest first. The eighth says that more follow. */
static size_t varint__encode(u64 value, u8 bytes[VARINT_MAX])
{
	size_t len = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[len++] = (value & 0x7f) | 0x80;
	bytes[len++] = value;
	return len;
}

void protobuf__varint(struct protobuf *pb, u64 value)
{
	u8 bytes[VARINT_MAX];

	protobuf__add(pb, bytes, varint__encode(value, bytes));
}

void protobuf__number(struct protobuf *pb, int field, u64 value)
{
	if (!value)
		return;

	protobuf__varint(pb, field << WIRE_TYPE_BITS | WIRE_VARINT);
	protobuf__varint(pb, value);
}

size_t protobuf__open(struct protobuf *pb, int field)
{
	protobuf__varint(pb, field << WIRE_TYPE_BITS | WIRE_BYTES);
	return pb->bytes.len;
}

/* The length of the contents goes before them. */
void protobuf__close(struct protobuf *pb, size_t start)
{
	size_t size = pb->bytes.len - start;
	u8 prefix[VARINT_MAX];
	size_t len = varint__encode(size, prefix);

	protobuf__add(pb, prefix, len);
	if (pb->failed)
		return;

	memmove(pb->bytes.buf + start + len, pb->bytes.buf + start, size);
	memcpy(pb->bytes.buf + start, prefix, len);
}

void protobuf__string(struct protobuf *pb, int field, const char *text)
{
	size_t start = protobuf__open(pb, field);

	protobuf__add(pb, text, strlen(text));
	protobuf__close(pb, start);
}

#ifdef HAVE_ZLIB_SUPPORT
static int write_gzip(const struct strbuf *bytes, FILE *fp)
{
	int fd = dup(fileno(fp)), err = 0;
	/* The default level takes as long as reading the recording, to save a fifth. */
	gzFile file = fd < 0 ? NULL : gzdopen(fd, "wb1");

	if (!file) {
		err = -errno;
		close(fd);
		return err;
	}

	if (!gzfwrite(bytes->buf, bytes->len, 1, file))
		err = -errno ?: -EIO;
	if (gzclose(file) != Z_OK && !err)
		err = -errno ?: -EIO;
	return err;
}
#else
static int write_gzip(const struct strbuf *bytes, FILE *fp)
{
	pr_warning("This perf was built without zlib, so the file is not compressed.\n");
	fwrite(bytes->buf, bytes->len, 1, fp);
	return 0;
}
#endif

int protobuf__write_gzip(const struct protobuf *pb, FILE *fp)
{
	return pb->failed ? -ENOMEM : write_gzip(&pb->bytes, fp);
}
