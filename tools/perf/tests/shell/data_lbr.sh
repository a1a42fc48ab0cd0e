#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Read no LBR entry from outside its sample

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")"/lib/perf_file.sh

"${PYTHON}" -B "${lib}/lbr_pipe.py" > lbr.data
same "An empty call stack" "$(run_perf script -i lbr.data -F ip | awk 'NF { print $1 }')" 0

finish
