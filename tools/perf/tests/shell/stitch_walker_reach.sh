#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The BPF walker's reach, options and fallbacks (exclusive)

# shellcheck source=lib/walker.sh
. "$(dirname "$0")"/lib/walker.sh

user=(-e cpu-clock:u)
WALKED='^Stacks were walked in the kernel'

# measured NAME: 90% of the stacks are whole before any joining, where dumps give none.
# On a busy machine, the walker's limit on copies cuts a few of the first.
measured() {
	said "$1" '^Whole stacks: .*\((9[0-9]|100)\.[0-9]%\) before'
}

# commonest: the stack of most samples, with a count for the run of "down". A regex is too slow.
commonest() {
	with_stop=1 chains perf.data | awk '{ n = gsub(/down;/, ""); print n, $0 }' | sort | uniq -c |
		sort -rn | awk 'NR == 1 { print $2, $3 }'
}

cat > deep.c <<'END'
#include <pthread.h>
#include <stdlib.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(200000000); }
NOINLINE void down(long n) { volatile char pad[SIZE]; pad[0] = 0; n ? down(n - 1) : leaf(); sink++; }
void *start(void *depth) { down(atol(depth) - 1); sink++; return 0; }
int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 2)
		return pthread_create(&thread, 0, start, argv[1]) || pthread_join(thread, 0);
	start(argv[1]);
	return 0;
}
END
compile -O1 -fno-inline -pthread -DSIZE=900 deep.c -o deep
compile -O1 -fno-inline -pthread -DSIZE=32768 -fno-stack-clash-protection deep.c -o untouched
compile -O1 chain.c -o t

walk "${user[@]}" -F 500 ./deep 1100 thread
said "It is the default" "${WALKED}"
measured "A megabyte of stack"
check "and its frames" grep -qxE '1100 leaf;start;([^;]*;){1,2}(root)?' <<< "$(commonest)"
walk "${user[@]}" ./untouched 3
measured "Untouched pages"
walk "${user[@]}" -F 300 ./deep 5000
same "The limit on frames" "$(commonest)" "4095 leaf;max-stack"

# A process that has ended before any rule is known.
sed 's/20000000/8000000/' chain.c > brief.c
compile -O1 brief.c -o brief
walk "${user[@]}" -F 9999 ./brief
holds "A brief process" '^leaf;' "${CHAIN}"

walk -e cpu-clock:u,task-clock:u ./t
holds "Two events" '^leaf;' "${CHAIN}"
same "which are both walked" "$(grep -c 'did not walk\|were dumped' said.txt)" 0
if try_perf record -q -N -e '{cpu-clock,page-faults}:Su' -o /dev/null true 2> /dev/null; then
	walk -e '{cpu-clock,page-faults}:Su' ./t
	holds "A group that its leader samples" '^leaf;' "${CHAIN}"
fi
walk -e cpu-clock:u -e page-faults/period=1,stack-size=4096,call-graph=dwarf/u ./t
said "An event with its own dumps" '^The stacks of page-faults.* were dumped, because'
walk -e cpu-clock/call-graph=dwarf/u ./untouched 2
measured "An event that asks for unwinding itself"
refused "No event to walk" "Cannot walk.*size of its own" stitch record -N --stacks=bpf \
	-e cpu-clock/stack-size=4096,call-graph=dwarf/u true
walk "${user[@]}" --per-thread ./untouched 2
measured "--per-thread"
walk "${user[@]}" -k monotonic -I ./untouched 2
measured "Another clock, and more fields"

# No dump holds this stack. At 500 Hz, copying it stays within the walker's limit for a second.
env -i "${perf}" test -w stacks huge 100000 &
pid=$!
at_exit "kill ${pid} 2> /dev/null"
"${busy_for[@]}" "${pid}" 10
for target in -p -t; do
	walk "${user[@]}" -F 500 "${target}" "${pid}" -- "${busy_for[@]}" "${pid}" 20
	measured "A running process, by ${target}"
done
kill "${pid}"

if unshare -pf --mount-proc true 2> /dev/null; then
	isolated unshare -pf --mount-proc "${perf}" stitch record -N "${user[@]}" -o perf.data \
		./untouched 2 2> said.txt
	measured "Inside a PID namespace"
fi

walk "${user[@]}" --stacks=dump ./t
said "--stacks=dump" '^Stacks were dumped, because --stacks=dump'
walk "${user[@]}" --call-graph dwarf,4096 ./t
said "A size asks for dumps" '^Stacks were dumped, because --call-graph'
refused "No such way" "takes auto, bpf" stitch record --stacks=fast true
refused "Nothing to walk" "Cannot walk.*--call-graph" stitch record --stacks=bpf --call-graph fp true
refused "Not for perf record" "option of 'perf stitch record'" record --stacks=bpf true

without_bpf=(setpriv --bounding-set '-bpf,-sys_admin' "${perf}" stitch record -N "${user[@]}")
if "${without_bpf[@]:0:3}" true 2> /dev/null; then
	isolated "${without_bpf[@]}" -o perf.data ./t 2> said.txt
	said "Without the right to" '^Stacks were dumped, because BPF is not permitted'
	holds "and whole even so" '^leaf;' "${CHAIN}"
	isolated "${without_bpf[@]}" --stacks=bpf -o perf.data touch ran 2> said.txt
	check "--stacks=bpf then runs nothing" [ $? -ne 0 -a ! -e ran ]
fi

# Only descriptors keep a program loaded, and the command must get none.
same "The command has no BPF descriptor" \
	"$(run_perf stitch record -q -N -o /dev/null -- ls -l /proc/self/fd | grep -c bpf)" 0

# is_loaded ID: does the kernel have that program? 13 is BPF_PROG_GET_FD_BY_ID.
cat > is_loaded.c <<'END'
#include <stdlib.h>
#include <unistd.h>
#include <sys/syscall.h>
int main(int argc, char **argv) { return syscall(SYS_bpf, 13, (int[4]){ atoi(argv[1]) }, 16) < 0; }
END
compile is_loaded.c -o is_loaded
mkfifo started
env -i "${perf}" stitch record -q -N -o killed.data -- /bin/sh -c 'echo $$ > started; exec sleep 60' &
pid=$!
read -r command < started
at_exit "kill ${command}"
id=$(awk '/^prog_id:/ { print $2 }' /proc/"${pid}"/fdinfo/*)
if ./is_loaded "${id}"; then
	kill -KILL "${pid}"
	for _ in {1..200}; do
		./is_loaded "${id}" || break
		sleep 0.1
	done
	./is_loaded "${id}"
	check "Nothing stays loaded after SIGKILL" [ $? -ne 0 ]
else
	kill "${pid}"
	skip_case "Nothing stays loaded after SIGKILL" "programs cannot be listed"
fi

finish
