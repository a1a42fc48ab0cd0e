#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch record keeps binaries that are removed, upgraded or in a memfd

# shellcheck source=lib/keep.sh
. "$(dirname "$0")"/lib/keep.sh

need objcopy

cat > memfd.c <<'END'
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	int fd = memfd_create(argv[2], 0);

	sendfile(fd, open(argv[1], O_RDONLY), NULL, 1 << 30);
	return fexecve(fd, (char *[]){ "t", NULL }, environ);
}
END
compile memfd.c -o memfd

at_exit 'jobs -p | xargs -r kill'

cached() {
	find .debug -name elf -path "*/$1/*" 2> /dev/null | wc -l
}

for id in with without; do
	keep -- sh -c "cp ${id} t; ./t; rm t"
	cp wrong-${id} t
	named "Removed, ${id} a build ID"

	# The pause lets perf read the first before it is overwritten.
	keep -- sh -c "cp ${id} t; ./t; sleep 1; cp wrong-${id} t; ./t; rm t"
	named "Overwritten, ${id} a build ID: the first" leaf
	named "Overwritten, ${id} a build ID: the second" wrong

	cp ${id} t
	env -i ./t started &
	daemon=$!
	await_file started
	cp wrong-${id} new
	mv new t
	keep -p "${daemon}" -- sleep 1
	kill "${daemon}"
	wait
	rm started
	named "Upgraded, ${id} a build ID"

	keep -- ./memfd ${id} x/../../../escaped
	named "A memfd, ${id} a build ID"
	same "Its name leads nowhere outside the cache" \
		"$(find . .. -maxdepth 1 -name 'escaped*')$(cached 'escaped (deleted)')" 1
done

cp without t
keep -- ./t
keep_id=$(run_perf buildid-list --with-hits | awk '$2 ~ /\/t$/ { print $1 }')
touch t
keep -- ./t
check "The same content has the same ID" test -n "${keep_id}" -a -e \
	".debug/.build-id/${keep_id:0:2}/${keep_id:2}/elf"
rm -rf .debug
touch t
named "With no cache, a copy in place will do"

objcopy --only-keep-debug without t.debug && objcopy -S --add-gnu-debuglink=t.debug without t &&
	keep -- ./t && rm t.debug
named "A separate debug file is kept too"

echo 'void unused(void) {}' > unused.c
compile -shared -fPIC -nostdlib unused.c -o libunused.so
compile -O1 kept.c -Wl,--no-as-needed ./libunused.so -o t
keep -- ./t
same "Only files with samples are kept" "$(cached t) $(cached libunused.so)" "1 0"

cp without t
keep -N -- ./t
same "-N keeps nothing" "$(find .debug -type f 2> /dev/null)" ""
named "With -N, the file in place gives the names"
cp wrong-without t
run_perf stitch fold > folded.txt
check "With -N, a changed file gives none" test "$(count_folded '\[t\] ')" -ge 20

cp without big
truncate -s 1100M big
keep -- ./big
check "A file past the limit is named" grep -q "Not kept: .*/big.*1 GB" stderr.txt
same "It is not kept" "$(cached big)" 0
named "It still gives its names in place"
rm big

if command -v bzip2 > /dev/null; then
	keep -- sh -c './memfd with payload; cp without "a b"; "./a b"; rm "a b"'
	named "Before archiving"
	run_perf stitch fold > wanted
	run_perf archive > /dev/null
	rm -rf .debug
	run_perf archive --unpack perf.data.tar.bz2 > /dev/null
	same "perf archive takes them to a machine with no cache" \
		"$(run_perf stitch fold)" "$(cat wanted)"

	run_perf record -q -e cpu-clock:u -o perf.data ./without
	check "perf archive says what it leaves out" \
		grep -q 'leaving out .*/without' <(try_perf archive 2>&1)
else
	skip_case "perf archive" "bzip2 is not installed"
fi

finish
