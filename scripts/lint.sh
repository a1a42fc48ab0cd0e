#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# lint.sh [LINTER...]: lint our own source, and our patches; upstream's files are left alone.
# It takes the compiler's flags from build/obj, where -Werror is on, so run 'make' first.
# shellcheck disable=SC2317 # the linters are called by name
set -uo pipefail
cd "$(dirname "$0")/.." || exit

own_files() {
	find . \( -name build -o -name .git -o -name patches -o -name __pycache__ -o \
		-path ./debian/perf-stitch -o -name .debhelper \) -prune -o \
		-type f "$@" -printf '%P\n' | sort
}

# $1: extension, $2: interpreter
scripts_in() {
	{
		own_files -name "*.$1"
		own_files | xargs grep -IHnm1 "^#!.*$2" | sed -n 's/:1:.*//p'
	} | sort -u
}

# The mailed series holds every file of ours under tools/, and cannot be made
# unless each is named by exactly one Adds: line.
# docs/submitting.md says why some messages are accepted.
lint_checkpatch() {
	local accepted=FILE_PATH_CHANGES,COMMIT_LOG_LONG_LINE,LONG_LINE_STRING,REPEATED_WORD,SPLIT_STRING
	local checkpatch=(scripts/checkpatch.pl --no-tree --quiet --terse --no-summary --showfile
			  --show-types --no-signoff --typedefsfile "$PWD/scripts/typedefs"
			  --ignore "$accepted")

	scripts/series.py build/lint >/dev/null || return
	(
		cd build/linux || exit
		"${checkpatch[@]}" --file ../../fuzz/*.[ch]
		printf '%s\n' ../lint/*.patch | xargs -n4 -P"${JOBS:-1}" "${checkpatch[@]}"
	) >build/lint/log 2>&1
	# A BPF program's settings have to be volatile, and bpf() itself may be an invalid call.
	! grep -vE -e '(\.sh|callchain-stops\.c):[0-9]+: WARNING:LONG_LINE' \
		-e '/bpf_skel/.*WARNING:VOLATILE' -e '/walker/choice\.c.*WARNING:ENOSYS' build/lint/log
}

lint_shellcheck() {
	local shellcheck=(shellcheck --format=gcc --external-sources
			  --source-path=SCRIPTDIR:SCRIPTDIR/lib:build/linux/tools/perf/tests/shell)

	scripts_in sh sh | grep -v ^tools/ | xargs "${shellcheck[@]}" || return
	# perf's own build checks its tests at this severity.
	scripts_in sh sh | grep ^tools/ | xargs "${shellcheck[@]}" --shell=bash --severity=warning
}

lint_flake8() {
	scripts_in py python | xargs flake8 --max-line-length 100
}

lint_mypy() {
	scripts_in py python | xargs mypy --strict --scripts-are-modules --no-error-summary \
		--cache-dir build/mypy
}

# The scripts of the flame graph page have their types in comments.
lint_tsc() {
	own_files -name '*.js' -path './tools/*' |
		xargs tsc --allowJs --checkJs --noEmit --noImplicitAny --noUnusedLocals \
			--target es2022 --lib es2022,dom,dom.iterable --typeRoots /nonexistent
}

# The tests__* arrays come from upstream's DEFINE_SUITE(), and sparse cannot
# evaluate the static assertions of hashmap.h.
lint_sparse() {
	local file command ours

	ours=$(cd tools/perf && find . -name '*.[ch]' -printf '%P:\n')
	for file in $(cd tools/perf && find . -name '*.c' -printf '%P\n'); do
		command=build/obj/$(dirname "$file")/.$(basename "$file" .c).o.cmd
		[ -f "$command" ] || continue
		# shellcheck disable=SC2046 # one flag a word
		(cd build/linux/tools/perf && sparse -fmax-errors=unlimited -fmax-warnings=unlimited \
			'-D_Static_assert(...)=' \
			$(head -1 "../../../../$command" | grep -oE ' -(std=|[IDU])[^" ]+') "$file")
	done 2>&1 | sed "s|^.*/tools/perf/||; /: note: /d; /symbol 'tests__.* was not decl/d" |
		sort -u | { ! grep -F "$ours"; }
}

[ $# -gt 0 ] || set -- checkpatch shellcheck flake8 mypy tsc sparse
failed=''
for linter; do
	echo "  LINT    $linter"
	"lint_$linter" || failed="$failed $linter"
done
[ -z "$failed" ] || { echo "Failed:$failed" >&2; exit 1; }
