/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROFILE_PROTOBUF_H
#define __PERF_PROFILE_PROTOBUF_H

/* As much of the wire format of Protocol Buffers as pprof's files need. */

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

#include "strbuf.h"

/**
 * struct protobuf - A message.
 * @bytes: What it has so far.
 * @failed: Memory ran out, which is reported when it is written.
 */
struct protobuf {
	struct strbuf bytes;
	bool failed;
};

void protobuf__init(struct protobuf *pb);
void protobuf__exit(struct protobuf *pb);

/* A field of any integer type but the zigzag and fixed ones. 0, the default, is left out. */
void protobuf__number(struct protobuf *pb, int field, u64 value);
void protobuf__string(struct protobuf *pb, int field, const char *text);

/* Start a field that is a message or a packed list. Pass the result to protobuf__close(). */
size_t protobuf__open(struct protobuf *pb, int field);
void protobuf__close(struct protobuf *pb, size_t start);

/* An item of a packed list. */
void protobuf__varint(struct protobuf *pb, u64 value);

/* Returns 0 or a negative errno. Without zlib, the message is written as it is. */
int protobuf__write_gzip(const struct protobuf *pb, FILE *fp);

#endif /* __PERF_PROFILE_PROTOBUF_H */
