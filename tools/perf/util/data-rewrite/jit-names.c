// SPDX-License-Identifier: GPL-2.0
#include "data-rewrite/jit-names.h"

#include <errno.h>
#include <string.h>

#include <linux/kernel.h>

#include "data-rewrite/writer.h"
#include "debug.h"
#include "dso.h"
#include "event.h"
#include "header.h"
#include "jit/dso-jit.h"
#include "machine.h"
#include "util.h"

static int keep_names(struct dso *dso, struct machine *machine, void *writer)
{
	union {
		struct perf_record_header_build_id entry;
		char bytes[sizeof(struct perf_record_header_build_id) + NAME_ALIGN];
	} buf;
	int ret = dso__save_jit_names(dso);

	if (ret < 0) {
		errno = -ret;
		pr_warning_once("Cannot save %s in %s: %m\nIts names last only as long as it does.\n",
				dso__long_name(dso), buildid_dir);
	}
	if (ret <= 0)
		return 0;

	memset(&buf, 0, sizeof(buf));
	buf.entry.header.misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_BUILD_ID_SIZE;
	buf.entry.header.size = sizeof(buf);
	buf.entry.pid = machine->pid;
	buf.entry.size = dso__bid(dso)->size;
	memcpy(buf.entry.data, dso__bid(dso)->data, buf.entry.size);
	scnprintf(buf.bytes + sizeof(buf.entry), NAME_ALIGN, "%s", dso__long_name(dso));
	return data_writer__feature(writer, HEADER_BUILD_ID, &buf, sizeof(buf));
}

int data_writer__jit_names(struct data_writer *writer, struct machine *machine, pid_t pid)
{
	struct dso *dso;
	int err;

	if (pid == -1)
		return machine__for_each_dso(machine, keep_names, writer);

	dso = machine__find_jit_dso(machine, pid);
	err = dso ? keep_names(dso, machine, writer) : 0;
	dso__put(dso);
	return err;
}
