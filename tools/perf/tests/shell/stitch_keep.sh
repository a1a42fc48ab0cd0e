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
	find .debug -name elf -path "*/$1/*" -printf '%i\n' 2> /dev/null | sort -u | wc -l
}

# upgraded PROGRAM [COMMAND...]: attach to it once it is replaced. COMMAND runs both it and perf.
upgraded() {
	cp "$1" t
	env -i "${@:2}" ./t started &
	daemon=$!
	await_file started
	cp "wrong-$1" new
	mv new t
	rm -rf .debug
	isolated "${@:2}" "${perf}" stitch record -e cpu-clock:u -F 999 -o perf.data -p "${daemon}" \
		-- "${busy_for[@]}" "${daemon}" 20 2> stderr.txt
	kill "${daemon}"
	wait
	rm started
}

for id in with without; do
	keep -- sh -c "cp ${id} t; ./t; rm t"
	cp wrong-${id} t
	named "Removed, ${id} a build ID"

	# The pause lets perf read the first before it is overwritten.
	keep -- sh -c "cp ${id} t; ./t; sleep 1; cp wrong-${id} t; ./t; rm t"
	named "Overwritten, ${id} a build ID: the first" leaf
	named "Overwritten, ${id} a build ID: the second" wrong

	upgraded ${id}
	named "Upgraded, ${id} a build ID"

	keep -o - -- sh -c "cp ${id} t; ./t; rm t" > pipe.data
	cp wrong-${id} t
	mv pipe.data perf.data
	named "Written to a pipe, ${id} a build ID"

	keep -- ./memfd ${id} x/../../../escaped
	named "A memfd, ${id} a build ID"
	same "Its name leads nowhere outside the cache" \
		"$(find . .. -maxdepth 1 -name 'escaped*')$(cached 'escaped (deleted)')" 1
done

same "perf buildid-cache finds no fault with them" \
	"$(run_perf buildid-cache --missing perf.data 2>&1)" ""
run_perf buildid-cache --purge-all
same "It purges them" "$(cached 'escaped (deleted)')" 0

# Root may open any file in /proc/PID/map_files.
powerless=("$(command -v setpriv)" --bounding-set=-all --inh-caps=-all)
if [ "$(id -u)" = 0 ] &&
	isolated "${powerless[@]}" "${perf}" record -q -N -e cpu-clock:u -o /dev/null true; then
	upgraded with "${powerless[@]}"
	named "Upgraded, without privileges"

	rm -rf .debug
	isolated "${powerless[@]}" "${perf}" stitch record -q -e cpu-clock:u -F 999 ./memfd with t
	named "A memfd, without privileges"
fi

# Each is a file of its own, and there are more of them than perf may have open.
compile -O1 -Wl,--build-id=none -DSHARE=50 kept.c -o brief
rm -rf .debug
isolated sh -c 'ulimit -n 64; exec "$@"' sh "${perf}" stitch record -e cpu-clock:u -F 999 \
	sh -c 'for i in $(seq 50); do cp brief t$i; ./t$i; sleep 0.02; rm t$i; done
	       cp without last; ./last; rm last' 2> stderr.txt
same "More programs than descriptors" "$(cached last)" 1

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

isolated HOME=/proc/nowhere "${perf}" stitch record -e cpu-clock:u ./with 2> stderr.txt
check "A cache that cannot be written is named" \
	grep -q "Not kept: .*/with. Cannot write to /proc/nowhere/" stderr.txt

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

	cat > clock.c <<'END'
#include <time.h>
int main(void)
{
	struct timespec now;

	for (int i = 0; i < 5000000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
	return 0;
}
END
	compile clock.c -o clock
	keep -- ./clock
	run_perf stitch fold > wanted
	if grep -q _vdso_ wanted && command -v python3 > /dev/null; then
		run_perf archive > /dev/null
		check "It takes the vdso too" grep -q '/vdso$' <(tar tf perf.data.tar.bz2)

		# As if it had been recorded under another kernel.
		python3 -c 'import sys
id, data = bytes.fromhex(sys.argv[1]), open("perf.data", "rb").read()
open("perf.data", "wb").write(data.replace(id, id[::-1]))' "$(basename .debug/\[vdso\]/*)"
		same "Another kernel's vdso gets no names from ours" \
			"$(run_perf stitch fold 2> /dev/null | grep -c '_vdso_')" 0
	fi

	run_perf record -q -e cpu-clock:u -o perf.data ./without
	check "perf archive says what it leaves out" \
		grep -q 'leaving out .*/without' <(try_perf archive 2>&1)
else
	skip_case "perf archive" "bzip2 is not installed"
fi

finish
