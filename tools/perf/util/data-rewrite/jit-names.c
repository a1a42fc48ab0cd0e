// SPDX-License-Identifier: GPL-2.0
#include "data-rewrite/jit-names.h"

#include <errno.h>

#include "data-rewrite/writer.h"
#include "debug.h"
#include "dso.h"
#include "jit/dso-jit.h"
#include "machine.h"
#include "thread.h"
#include "util.h"

static int keep_names(struct dso *dso, struct machine *machine, void *writer)
{
	int ret = dso__save_jit_names(dso);

	if (ret < 0) {
		errno = -ret;
		pr_warning_once("Cannot save %s in %s: %m\nIts names last only as long as it does.\n",
				dso__long_name(dso), buildid_dir);
	}
	if (ret <= 0)
		return 0;

	return data_writer__build_id(writer, machine->pid, dso__long_name(dso), dso__bid(dso));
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

static int carry_names(struct dso *dso, struct machine *machine, void *writer)
{
	struct build_id none = {};
	struct thread *process;
	int pid;

	if (!dso__has_build_id(dso) || !perf_pid_map_tid(dso__long_name(dso), &pid))
		return 0;

	/* The names of a process that has ended are final, and its children may use them. */
	process = machine__find_thread(machine, pid, pid);
	if (!process)
		return data_writer__build_id(writer, machine->pid, dso__long_name(dso),
					     dso__bid(dso));

	thread__put(process);
	dso__set_build_id(dso, &none);
	return 0;
}

int data_writer__carry_jit_names(struct data_writer *writer, struct machine *machine)
{
	return machine__for_each_dso(machine, carry_names, writer);
}
