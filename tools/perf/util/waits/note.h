/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_NOTE_H
#define __PERF_WAITS_NOTE_H

/*
 * The recorder's watcher tells the stitcher what it finds in records of their own,
 * which are sorted by time along with the kernel's. None reaches a file.
 */

#include <linux/perf_event.h>

#include "stitch/dump-store.h"
#include "waits/ledger.h"

/* The kernel writes no record of this type with this flag. */
#define WAIT_NOTE_TYPE	PERF_RECORD_READ
#define WAIT_NOTE_MISC	PERF_RECORD_MISC_EXT_RESERVED

/**
 * enum wait_note_kind - What a note says.
 * @WAIT_NOTE_ENABLED: The event is enabled from now on.
 * @WAIT_NOTE_DISABLED: It no longer is.
 * @WAIT_NOTE_TICK: Time has passed, though there may be no other record to show it.
 * @WAIT_NOTE_FOUND: See wait_ledger__found().
 * @WAIT_NOTE_GONE: The thread has ended, though the record of that may be lost.
 * @WAIT_NOTE_PEEKED: See wait_ledger__peeked().
 * @WAIT_NOTE_DELAYED: See wait_ledger__delayed().
 */
enum wait_note_kind {
	WAIT_NOTE_ENABLED,
	WAIT_NOTE_DISABLED,
	WAIT_NOTE_TICK,
	WAIT_NOTE_FOUND,
	WAIT_NOTE_GONE,
	WAIT_NOTE_PEEKED,
	WAIT_NOTE_DELAYED,
};

/**
 * struct wait_note - It ends with a sample ID of the wait event, which has the time.
 * @header: With WAIT_NOTE_TYPE and WAIT_NOTE_MISC.
 * @task: The thread, if it is about one.
 * @kind: An enum wait_note_kind.
 * @state: An enum wait_state. This and the rest are for the last two kinds.
 * @start: When the peek began.
 * @delay: The thread's.
 * @ip: Where it will go on in user space.
 * @sp: Its stack pointer there.
 * @dump: Its stack from there on, if that has a size.
 * @kernel_stack: The text of its /proc/TID/stack, or an empty one.
 */
struct wait_note {
	struct perf_event_header header;
	struct wait_task task;
	u16 kind, state;
	u64 start;
	struct run_delay delay;
	u64 ip, sp;
	struct dump_ticket dump;
	char kernel_stack[];
};

#endif /* __PERF_WAITS_NOTE_H */
