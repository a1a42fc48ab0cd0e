// SPDX-License-Identifier: GPL-2.0
#include "data-rewrite/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "build-id.h"
#include "debug.h"
#include "event.h"
#include "header.h"
#include "strbuf.h"

/* How much is buffered: to be written, and to keep a file valid between checkpoints. */
#define BUFFER_BYTES		SZ_256K
#define BUFFER_MAX_BYTES	SZ_4M
/* On a full disk, this is freed beyond the features' size, for the ends of blocks. */
#define SPARE_BYTES		SZ_8K
/* The most that fits in a HEADER_FEATURE record, with room to spare for its header. */
#define FEATURE_RECORD_MAX_BYTES	(PERF_SAMPLE_MAX_SIZE - 32)

struct written_attr {
	struct perf_event_attr attr;
	u64 *ids;
	u32 nr_ids;
};

struct data_writer {
	int fd;
	char *path, *temp_path;
	const char *suffix;
	bool is_pipe, features_open, has_complained;
	/* The file has features after its data, and a header that says so. */
	bool is_sealed;
	int err;
	/* With what is buffered. */
	u64 size;
	/* Where some record is known to start. */
	u64 boundary;
	/* Of this, only the offsets and the set of features are used. */
	struct perf_header header;

	/* A file's attributes and features wait here until its end. */
	struct written_attr *attrs;
	unsigned int nr_attrs;
	struct strbuf features[HEADER_FEAT_BITS];
	struct feat_copier copier;

	size_t buffered, capacity;
	char buffer[BUFFER_MAX_BYTES];
};

static int fail(struct data_writer *writer)
{
	writer->err = writer->err ?: -(errno ?: EIO);
	if (!writer->has_complained)
		pr_err("Cannot write %s: %m\n", writer->path);
	writer->has_complained = true;
	return writer->err;
}

/* End the file at @offset. Readers take a data size of 0 to mean "as far as the file goes". */
static int unseal(struct data_writer *writer, u64 offset)
{
	static const u64 unknown;

	writer->is_sealed = false;
	if (pwrite(writer->fd, &unknown, sizeof(unknown),
		   offsetof(struct perf_file_header, data.size)) != sizeof(unknown) ||
	    ftruncate(writer->fd, offset) || lseek(writer->fd, offset, SEEK_SET) < 0)
		return fail(writer);
	return 0;
}

static int flush(struct data_writer *writer)
{
	size_t size = writer->buffered;

	writer->buffered = 0;
	if (writer->err || !size)
		return writer->err;
	if (writer->is_sealed && unseal(writer, writer->size - size))
		return writer->err;
	return writen(writer->fd, writer->buffer, size) < 0 ? fail(writer) : 0;
}

static int put(struct data_writer *writer, const void *data, size_t size)
{
	while (size && !writer->err) {
		size_t len = min(size, writer->capacity - writer->buffered);

		memcpy(writer->buffer + writer->buffered, data, len);
		writer->buffered += len;
		writer->size += len;
		data += len;
		size -= len;
		if (writer->buffered == writer->capacity)
			flush(writer);
	}
	return writer->err;
}

static int put_padded(struct data_writer *writer, const void *data, size_t size)
{
	static const u64 zero;

	put(writer, data, size);
	return put(writer, &zero, PERF_ALIGN(size, sizeof(u64)) - size);
}

static int put_header(struct data_writer *writer, u32 type, u16 misc, size_t payload)
{
	struct perf_event_header header = { type, misc, sizeof(header) + payload };

	if (header.size != sizeof(header) + payload) {
		errno = E2BIG;
		return fail(writer);
	}
	return put(writer, &header, sizeof(header));
}

static int data_writer__open_temp(struct data_writer *writer)
{
	int fd;

	if (asprintf(&writer->temp_path, "%s.part-XXXXXX", writer->path) < 0) {
		writer->temp_path = NULL;
		return -1;
	}
	fd = mkostemp(writer->temp_path, O_CLOEXEC);
	if (fd < 0)
		zfree(&writer->temp_path);
	return fd;
}

static int data_writer__open(struct data_writer *writer, const char *path)
{
	struct stat st;

	if (!strcmp(path, "-")) {
		writer->is_pipe = true;
		return dup(STDOUT_FILENO);
	}
	if (!stat(path, &st) && !S_ISREG(st.st_mode)) {
		writer->is_pipe = true;
		return open(path, O_WRONLY | O_CLOEXEC);
	}
	return data_writer__open_temp(writer);
}

struct data_writer *data_writer__new(const char *path)
{
	struct data_writer *writer = zalloc(sizeof(*writer));

	if (!writer) {
		pr_err("Cannot write %s: %m\n", path);
		return NULL;
	}

	/* Replace what a symbolic link leads to, not the link. */
	writer->path = realpath(path, NULL) ?: strdup(path);
	writer->fd = writer->path ? data_writer__open(writer, path) : -1;
	if (writer->fd < 0) {
		pr_err("Cannot write %s: %m\n", path);
		data_writer__delete(writer);
		return NULL;
	}

	writer->capacity = BUFFER_BYTES;
	if (writer->is_pipe) {
		if (perf_header__write_pipe(writer->fd))
			fail(writer);
		writer->size = sizeof(struct perf_pipe_file_header);
	}
	return writer;
}

void data_writer__delete(struct data_writer *writer)
{
	if (!writer)
		return;

	if (writer->fd >= 0)
		close(writer->fd);
	if (writer->temp_path)
		unlink(writer->temp_path);
	for (unsigned int i = 0; i < writer->nr_attrs; i++)
		free(writer->attrs[i].ids);
	for (int i = 0; i < HEADER_FEAT_BITS; i++)
		strbuf_release(&writer->features[i]);
	free(writer->attrs);
	free(writer->temp_path);
	free(writer->path);
	free(writer);
}

bool data_writer__is_pipe(const struct data_writer *writer)
{
	return writer->is_pipe;
}

u64 data_writer__size(const struct data_writer *writer)
{
	return writer->size;
}

const char *data_writer__temp_path(const struct data_writer *writer)
{
	return writer->temp_path;
}

void data_writer__set_suffix(struct data_writer *writer, const char *suffix)
{
	writer->suffix = suffix;
}

char *data_writer__final_path(const struct data_writer *writer)
{
	char *path;

	if (!writer->suffix)
		return strdup(writer->path);
	return asprintf(&path, "%s.%s", writer->path, writer->suffix) < 0 ? NULL : path;
}

u32 perf_event_attr__used_size(const struct perf_event_attr *attr)
{
	static const u32 sizes[] = {
		PERF_ATTR_SIZE_VER5, PERF_ATTR_SIZE_VER6, PERF_ATTR_SIZE_VER7, PERF_ATTR_SIZE_VER8,
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		if (!memchr_inv((const char *)attr + sizes[i], 0, sizeof(*attr) - sizes[i]))
			return sizes[i];
	}
	return sizeof(*attr);
}

static int put_attr(struct data_writer *writer, struct perf_event_attr attr, u32 size)
{
	attr.size = size;
	return put(writer, &attr, size);
}

int data_writer__attr(struct data_writer *writer, const struct perf_event_attr *attr,
		      const u64 *ids, u32 nr_ids)
{
	size_t ids_size = nr_ids * sizeof(*ids);
	struct written_attr *attrs, *added;

	if (writer->is_pipe) {
		u32 size = perf_event_attr__used_size(attr);

		put_header(writer, PERF_RECORD_HEADER_ATTR, 0, size + ids_size);
		put_attr(writer, *attr, size);
		return put(writer, ids, ids_size);
	}

	attrs = reallocarray(writer->attrs, writer->nr_attrs + 1, sizeof(*attrs));
	if (!attrs)
		return fail(writer);

	writer->attrs = attrs;
	added = &attrs[writer->nr_attrs++];
	*added = (struct written_attr){ .attr = *attr, .nr_ids = nr_ids };
	if (nr_ids) {
		added->ids = memdup(ids, ids_size);
		if (!added->ids)
			return fail(writer);
	}
	return writer->err;
}

/* In a pipe, each entry of the build ID table is a record. */
static int put_build_ids(struct data_writer *writer, const char *data, size_t size)
{
	struct perf_event_header entry;

	for (; size >= sizeof(entry); data += entry.size, size -= entry.size) {
		size_t payload;

		memcpy(&entry, data, sizeof(entry));
		if (entry.size <= sizeof(entry) || entry.size > size)
			break;

		payload = entry.size - sizeof(entry);
		put_header(writer, PERF_RECORD_HEADER_BUILD_ID, entry.misc,
			   PERF_ALIGN(payload, sizeof(u64)));
		put_padded(writer, data + sizeof(entry), payload);
	}
	return writer->err;
}

static int put_feature_record(struct data_writer *writer, u64 feat, const void *data, size_t size)
{
	size_t padded = PERF_ALIGN(size, sizeof(u64));

	if (feat == HEADER_BUILD_ID)
		return put_build_ids(writer, data, size);

	if (feat == HEADER_TRACING_DATA) {
		u32 record[2] = { padded };

		put_header(writer, PERF_RECORD_HEADER_TRACING_DATA, 0, sizeof(record));
		put(writer, record, sizeof(record));
	} else if (padded > FEATURE_RECORD_MAX_BYTES) {
		pr_warning("%s is too large for a pipe, and is left out.\n",
			   header_feat__name(feat));
		size = 0;
	} else {
		put_header(writer, PERF_RECORD_HEADER_FEATURE, 0, sizeof(feat) + padded);
		put(writer, &feat, sizeof(feat));
		writer->features_open = feat != HEADER_LAST_FEATURE;
	}
	return put_padded(writer, data, size);
}

int data_writer__feature(struct data_writer *writer, int feat, const void *data, size_t size)
{
	struct strbuf *section = &writer->features[feat];

	if (writer->is_pipe)
		return put_feature_record(writer, feat, data, size);

	perf_header__set_feat(&writer->header, feat);
	if (feat != HEADER_BUILD_ID)
		strbuf_release(section);
	if (size && strbuf_add(section, data, size))
		return fail(writer);
	return writer->err;
}

int data_writer__build_id(struct data_writer *writer, pid_t pid, const char *name,
			  const struct build_id *bid)
{
	size_t name_size = PERF_ALIGN(strlen(name) + 1, NAME_ALIGN);
	struct perf_record_header_build_id *entry;
	int err;

	/* Readers would give up on the whole table. */
	if (name_size >= PATH_MAX)
		return writer->err;

	entry = zalloc(sizeof(*entry) + name_size);
	if (!entry)
		return fail(writer);

	entry->header.misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_BUILD_ID_SIZE;
	entry->header.size = sizeof(*entry) + name_size;
	entry->pid = pid;
	entry->size = bid->size;
	memcpy(entry->data, bid->data, bid->size);
	strlcpy(entry->filename, name, name_size);
	err = data_writer__feature(writer, HEADER_BUILD_ID, entry, entry->header.size);
	free(entry);
	return err;
}

/* The size of all attributes, which in a file have one length, with their IDs. */
static u64 attrs_size(const struct data_writer *writer, u32 *each)
{
	u64 ids = 0;

	*each = 0;
	for (unsigned int i = 0; i < writer->nr_attrs; i++) {
		*each = max(*each, perf_event_attr__used_size(&writer->attrs[i].attr));
		ids += writer->attrs[i].nr_ids * sizeof(u64);
	}
	return ids + writer->nr_attrs * (*each + sizeof(struct perf_file_section));
}

static int seek(struct data_writer *writer, u64 offset)
{
	if (flush(writer) || lseek(writer->fd, offset, SEEK_SET) < 0)
		return fail(writer);

	writer->size = offset;
	return 0;
}

/* Readers of a pipe set their events up at the mark that ends the features. */
static void end_feature_records(struct data_writer *writer)
{
	if (writer->features_open)
		put_feature_record(writer, HEADER_LAST_FEATURE, NULL, 0);
}

int data_writer__write(struct data_writer *writer, const void *data, size_t size)
{
	u32 each;

	end_feature_records(writer);
	if (!writer->is_pipe && !writer->header.data_offset) {
		seek(writer, sizeof(struct perf_file_header) + attrs_size(writer, &each));
		writer->header.data_offset = writer->size;
		writer->boundary = writer->size;
	}
	return put(writer, data, size);
}

static int copy_feature(struct feat_copier *copier, int feat, struct feat_writer *out)
{
	struct data_writer *writer = container_of(copier, struct data_writer, copier);
	struct strbuf *section = &writer->features[feat];

	/* header.c would only leave the feature out. */
	if (section->len && out->write(out, section->buf, section->len))
		return fail(writer);
	return 1;
}

static void put_feature_sections(struct data_writer *writer)
{
	/* header.c forgets a feature that it cannot write, but there may be another attempt. */
	struct perf_header header = writer->header;

	header.feat_offset = writer->size;
	writer->copier.copy = copy_feature;
	if (writer->err ||
	    perf_header__adds_write(&header, /*evlist=*/NULL, writer->fd, &writer->copier))
		fail(writer);
	else
		seek(writer, lseek(writer->fd, 0, SEEK_END));
}

static void put_attr_sections(struct data_writer *writer, u32 each, struct perf_file_section *attrs)
{
	struct perf_file_section ids = { .offset = writer->size };

	for (unsigned int i = 0; i < writer->nr_attrs; i++)
		put(writer, writer->attrs[i].ids, writer->attrs[i].nr_ids * sizeof(u64));

	attrs->offset = writer->size;
	for (unsigned int i = 0; i < writer->nr_attrs; i++) {
		ids.size = writer->attrs[i].nr_ids * sizeof(u64);
		put_attr(writer, writer->attrs[i].attr, each);
		put(writer, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
	attrs->size = writer->size - attrs->offset;
}

/* The header comes last, so the file is readable at each step. Returns where that ends. */
static u64 seal(struct data_writer *writer)
{
	static const struct perf_event_header round = {
		.type = PERF_RECORD_FINISHED_ROUND, .size = sizeof(round),
	};
	struct perf_file_section attrs;
	struct perf_file_header header;
	u64 data_end, end;
	u32 each;

	/* A file without records would be taken for one that was never finished. */
	if (!writer->header.data_offset || writer->size == writer->header.data_offset)
		data_writer__write(writer, &round, sizeof(round));

	data_end = writer->size;
	if (flush(writer) || (writer->is_sealed && unseal(writer, data_end)))
		return 0;

	writer->header.data_size = data_end - writer->header.data_offset;
	put_feature_sections(writer);
	end = writer->size;

	/* Attributes that came after the first record may not fit before it. */
	if (sizeof(header) + attrs_size(writer, &each) <= writer->header.data_offset)
		seek(writer, sizeof(header));
	put_attr_sections(writer, each, &attrs);
	end = max(end, writer->size);

	perf_file_header__init(&header, &writer->header, attrs, each);
	seek(writer, 0);
	put(writer, &header, sizeof(header));
	if (seek(writer, data_end))
		return 0;

	writer->is_sealed = true;
	writer->boundary = data_end;
	return end;
}

int data_writer__checkpoint(struct data_writer *writer)
{
	if (writer->is_pipe)
		return flush(writer);

	writer->capacity = BUFFER_MAX_BYTES;
	if (writer->header.data_offset && (writer->buffered || !writer->is_sealed))
		seal(writer);
	return writer->err;
}

bool data_writer__wants_checkpoint(const struct data_writer *writer)
{
	return !writer->is_pipe && (!writer->is_sealed || writer->buffered > writer->capacity / 2);
}

int data_writer__rewind(struct data_writer *writer, u64 size)
{
	if (flush(writer) || unseal(writer, size))
		return writer->err;

	writer->size = size;
	writer->boundary = size;
	return 0;
}

bool data_writer__recover(struct data_writer *writer)
{
	struct stat st;

	if (writer->is_pipe || writer->fd < 0 || !writer->header.data_offset)
		return false;

	if (!flush(writer))
		return true;
	if (fstat(writer->fd, &st))
		return false;

	/* It may be the features that did not fit, and not the data. */
	writer->size = min_t(u64, writer->size, st.st_size);
	writer->err = 0;
	return writer->size >= writer->header.data_offset && !unseal(writer, writer->size);
}

int data_writer__make_room(struct data_writer *writer)
{
	u64 room = SPARE_BYTES + HEADER_FEAT_BITS * sizeof(struct perf_file_section);
	struct perf_event_header record;
	u64 end = writer->boundary;

	for (int i = 0; i < HEADER_FEAT_BITS; i++)
		room += writer->features[i].len;

	while (pread(writer->fd, &record, sizeof(record), end) == sizeof(record) && record.size &&
	       end + record.size + room <= writer->size)
		end += record.size;
	return data_writer__rewind(writer, end);
}

static int data_writer__rename(struct data_writer *writer, bool keep_old)
{
	char old[PATH_MAX], *path = data_writer__final_path(writer);
	int err;

	if (!path)
		return -1;

	/* Failing to keep the old file is no reason to lose the new one. */
	if (keep_old && snprintf(old, sizeof(old), "%s.old", path) < (int)sizeof(old))
		rename(path, old);

	err = rename(writer->temp_path, path);
	free(path);
	return err;
}

int data_writer__finish(struct data_writer *writer, bool keep_old)
{
	u64 end;
	int fd;

	if (writer->is_pipe) {
		end_feature_records(writer);
		flush(writer);
		end = writer->size;
	} else {
		end = seal(writer);
	}
	if (writer->err)
		return writer->err;

	writer->size = end;
	fd = writer->fd;
	writer->fd = -1;
	if (close(fd) || (writer->temp_path && data_writer__rename(writer, keep_old)))
		return fail(writer);

	zfree(&writer->temp_path);
	return 0;
}

int data_writer__restart(struct data_writer *writer)
{
	writer->fd = data_writer__open_temp(writer);
	if (writer->fd < 0)
		return fail(writer);

	writer->is_sealed = false;
	writer->size = 0;
	writer->header.data_offset = 0;
	perf_header__clear_feat(&writer->header, HEADER_BUILD_ID);
	strbuf_release(&writer->features[HEADER_BUILD_ID]);
	return 0;
}

void data_writer__abandon(struct data_writer *writer)
{
	zfree(&writer->temp_path);
}
