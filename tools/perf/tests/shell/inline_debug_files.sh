#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inline frames from separate and cached debug files

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

SPLIT='objcopy --only-keep-debug t t.debug; objcopy --strip-debug'
DWZ='cc -O2 -g t.c -o t; cp t twin; dwz -m common.debug'

try_inlines "Debuglink" "cc -O2 -g t.c -o t; ${SPLIT} --add-gnu-debuglink=t.debug t"
try_inlines "dwz" "${DWZ} -M common.debug t twin"

if build "Rebuilt" 'cc -O2 -g -Wl,--build-id t.c -o t'; then
	record_inlines ./t
	(echo; cat t.c) | cc -O0 -g -Wl,--build-id -x c - -o new && mv new t
	expect_inlines "Rebuilt" "${T_STACK}"
fi

# Move ./t and its debug file to where a distribution has them, under ./root.
install_in_root() {
	local id dir

	id=$(run_perf buildid-list -i t)
	dir=root/usr/lib/debug/.build-id/${id:0:2}
	mkdir -p "root${scratch}" "${dir}"
	mv t "root${scratch}"
	mv t.debug "${dir}/${id:2}.debug"
	rm -rf .debug
}

if build "symfs" "${DWZ} -M /usr/lib/debug/.dwz/common.debug t twin; ${SPLIT} t"; then
	record_inlines ./t
	install_in_root
	mkdir root/usr/lib/debug/.dwz
	mv common.debug root/usr/lib/debug/.dwz
	expect_inlines "Build-id directory and dwz under --symfs" "${T_STACK}" --symfs root
fi

# The build-id cache has only the binary, which still has its symbols.
if build "Hidden" "cc -O2 -g -Wl,--build-id t.c -o t; ${SPLIT} t"; then
	record_inlines ./t
	mkdir -p "root2${scratch}/.debug"
	mv t "root2${scratch}"
	mv t.debug "root2${scratch}/.debug/t"
	expect_inlines "Symbols in the binary, DWARF in .debug/" "${T_STACK}" --symfs root2
fi

finish
