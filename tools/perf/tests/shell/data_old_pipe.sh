#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Read pipes from older versions of perf without complaint

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

perf_file old-pipe >old.data
[ "$(count_samples old.data)" = 1 ] || fail "the sample is lost: $(cat err)"
[ ! -s err ] || fail "false alarm: $(cat err)"

finish
