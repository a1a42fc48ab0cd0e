#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch record with stack dumps (exclusive)

# shellcheck source=lib/stitch_record.sh
. "$(dirname "$0")"/lib/stitch_record.sh

need prlimit setpriv unshare
# That user may have no way to where perf is.
cp "${perf}" perf.copy
user=(prlimit --memlock=65536)
if [ "$(id -u)" = 0 ]; then
	user+=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	chmod 777 .
fi

# as_user [OPTION...] -- COMMAND...: ${within[@]} may name a command that runs perf.
as_user() {
	rm -f out.data
	isolated "${user[@]}" "${within[@]}" ./perf.copy "${record[@]}" -N "$@" 2> stderr.txt ||
		fail "$(cat stderr.txt)"
}

within=()
isolated "${user[@]}" ./perf.copy record -q -N -e cpu-clock:u -o /dev/null true ||
	skip "plain users cannot record here"

as_user -- ./busy 200
said "A lower frequency is told" '^Sampling at 499 Hz'
check "and not shorter dumps" [ -z "$(grep '^Stack dumps' stderr.txt)" ]
as_user -F 9999 -- ./busy 20
said "Shorter dumps are told" '^Stack dumps are cut to 17 KB'

if "${user[@]}" unshare -Ur true 2> /dev/null; then
	within=(unshare -Ur)
	as_user -- ./busy 200
	holds "Root of a user namespace" '^leaf;' "${CHAIN}" -f
	within=()
else
	skip_case "Root of a user namespace" "none can be made"
fi

as_user -v -I -- ./busy 200
said "Registers of the interrupt have room in the record" 'dumps of 6[0-2][0-9]{3} bytes leave room'
holds "beside whole stacks" '^leaf;' "${CHAIN}" -f

cat > large.c <<'END'
#include <stdio.h>
#include "burn.h"
NOINLINE void work(void) { SPIN_MS(1500); }
NOINLINE void handle(void)
{
	char line[SIZE];

	snprintf(line, sizeof(line), "%lu", sink);
	work();
	sink += line[0];
}
int main(void) { handle(); return 0; }
END
large=(-O1 -fomit-frame-pointer -fno-stack-clash-protection)
compile "${large[@]}" -DSIZE=32768 large.c -o t
as_user -- ./t
holds "Untouched pages" '^work;' "work;handle;main;${START}" -f
check "are got past by measuring" \
	grep -q 'main \[cfi\]' <(run_perf script -f -i out.data -F ip,sym,origin 2> /dev/null)

compile "${large[@]}" -DSIZE=200000 large.c -o t
as_user -- ./t
holds "A frame that no dump spans" '^work;' "work;handle;main;${START}" -f
same "is got past by inference" \
	"$(run_perf script -f -i out.data -F ip,sym,origin 2> /dev/null |
	   grep -A 1 ' handle ' | grep -o 'main .*' | sort -u)" 'main [joined]'

# By the time that the stack is read, the other caller is as likely to be on it.
cat > twins.c <<'END'
#include "burn.h"
static volatile long n, which;
NOINLINE void red_work(void) { SPIN(n); }
NOINLINE void blue_work(void) { SPIN(n + 1); }
static void (*volatile work)(void);
NOINLINE void handle(void) { volatile char line[200000]; line[0] = 1; work(); sink += line[0]; }
static void (*volatile handler)(void) = handle;
NOINLINE void red(void) { work = red_work; n = RED; CALL(); sink++; }
NOINLINE void blue(void) { work = blue_work; n = BLUE; CALL(); sink += 2; }
int main(void) { while (clock() < CLOCKS_PER_SEC) { red(); blue(); } return 0; }
END
for twins in 'handle 50000 500000' 'handler 50000 500000' 'handler 9000000 9000000'; do
	read -r call red blue <<< "${twins}"
	compile "${large[@]}" -DCALL="${call}" -DRED="${red}" -DBLUE="${blue}" twins.c -o t
	as_user -- ./t
	chains out.data -f 2> /dev/null | grep '_work;handle;' > stacks.txt
	all=$(wc -l < stacks.txt)
	false=$(grep -cE '^red_work;handle;blue|^blue_work;handle;red' stacks.txt)
	check "Two callers of such a frame (${twins}): ${false} of ${all} are false" \
		[ $((all >= 100 && false <= 2 + all / 200)) = 1 ]
done

# All readings come after the first caller has gone.
compile "${large[@]}" -DCALL=handler -DRED=100000000 -DBLUE=1500000000 twins.c -o t
run_perf "${record[@]}" -N --stacks=dump -- \
	sh -c "kill -STOP ${STITCHER}; ./t & sleep 0.6; kill -CONT ${STITCHER}; wait" 2> stderr.txt
chains out.data > stacks.txt
check "A caller that was never read has stacks" grep -q '^red_work;handle;' stacks.txt
same "which do not get the other" "$(grep -c '^red_work;handle;blue' stacks.txt)" 0

cat > server.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
#include "burn.h"
static void *idle(void *arg) { pause(); return arg; }
NOINLINE void leaf(void) { SPIN_MS(60000); }
int main(void)
{
	pthread_t thread;

	alarm(300);
	if (fork())
		return pause();

	for (int i = 0; i < 12; i++)
		pthread_create(&thread, NULL, idle, NULL);
	printf("%d %d\n", getppid(), getpid());
	fflush(stdout);
	leaf();
	return 0;
}
END
compile -O1 -pthread server.c -o server
read -r master worker < <(exec env -i "${user[@]}" ./server)
at_exit "kill ${master} ${worker} 2> /dev/null"
as_user -p "${master}" -- "${busy_for[@]}" "${worker}" 10
said "Workers that ran already are named" " -p ${master},${worker}$"
as_user --per-thread -p "${worker}" -- "${busy_for[@]}" "${worker}" 20
holds "A ring buffer for each of many threads" '^leaf;' "leaf;main;${START}" -f
kill "${master}" "${worker}"

# The stitcher is stalled while 60 KB dumps fill the store, and the shallow half comes last.
cat > halves.c <<'END'
#include "burn.h"
NOINLINE void deep(void) { SPIN_MS(1500); }
NOINLINE void shallow(void) { SPIN_MS(1501); }
NOINLINE void down(int n)
{
	volatile char pad[2000];

	pad[0] = 0;
	n ? down(n - 1) : deep();
	sink += pad[0];
}
int main(void) { down(29); shallow(); return 0; }
END
compile -O1 halves.c -o t
stalled="kill -STOP ${STITCHER}; ./t; kill -CONT ${STITCHER}"
stalled_record() {
	run_perf "${record[@]}" -N --call-graph dwarf,65528 "$@" -- sh -c "${stalled}" 2> stderr.txt
}

stalled_record -F 3999
if grep -qE '^Lost .*\(([5-9]|[0-9]{2,})\.' stderr.txt; then
	skip_case "A stitcher that is behind" "the recorder is behind too"
else
	said "A stitcher that is behind gets fewer samples" '^Left out [0-9]+ samples'
	share=$(run_perf stitch fold --period -i out.data |
		awk '{ all += $NF } /;deep/ { deep += $NF } END { print int(100 * deep / all) }')
	check "whose periods are fair: ${share}% for one half" [ $((share >= 42 && share <= 58)) = 1 ]

	stalled_record -c 250000
	said "With -c it gets shorter dumps" '^Cut [0-9]+ stack dumps'
	check "and all samples" [ -z "$(grep 'Left out' stderr.txt)" ]
fi

finish
