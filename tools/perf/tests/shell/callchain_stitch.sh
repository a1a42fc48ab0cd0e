#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Join cut stacks with --stitch

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

deep_program
compile -O1 deep.c -o t
sample ./t

holds "Cut without" '^f40;' '(f[0-9]+;){5,9}'
for style in "${STYLES[@]}"; do
	holds "perf script, ${style}" '^f40;' "${DEEP}" --stitch --unwind-style="${style}"
done

run_perf report -i perf.data --stitch --stdio --children -g none -s sym > report.txt
check "perf report" awk '$NF == "main" { share = $1 + 0 } END { exit share < 95 }' report.txt

sample -o - ./t > pipe.data
data=- holds "From a pipe" '^f40;' "${DEEP}" --stitch < pipe.data

finish
