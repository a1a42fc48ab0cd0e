#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The shell harness notices a perf that fails

# shellcheck source=lib/harness.sh
. "$(dirname "$0")"/lib/harness.sh

# "perf SCRIPT" runs the script.
mkdir bin
printf '#!/bin/sh\nulimit -c 0\neval "$1"\n' > bin/perf
chmod +x bin/perf
crash="'kill -SEGV \$\$'"

# ends_with STATUS SCRIPT: of a test that consists of SCRIPT.
# The verdicts of the harness are under test, so this does not rely on them.
ends_with() {
	PATH=${scratch}/bin:${PATH} bash -c ". '${lib}/harness.sh'; $2; finish" > log 2>&1
	[ $? = "$1" ] && return
	cat log
	echo "The status is not $1 for: $2"
	exit 1
}

ends_with 0 'run_perf true'
ends_with 0 'try_perf false'
ends_with 0 "run_perf 'kill -PIPE \$\$'"
ends_with 0 "refused name why 'echo why >&2; exit 234'"
ends_with 0 'skip_case one why; same other 1 1'

ends_with 1 'run_perf false | cat'
ends_with 1 "check name test -z \"\$(run_perf ${crash})\""
ends_with 1 "! try_perf ${crash} 2> /dev/null"
ends_with 1 "try_perf 'while echo; do :; done & wait; kill -SEGV \$\$' 2>&1 | true"
ends_with 1 "cmp /dev/null <(try_perf ${crash})"
ends_with 1 "try_perf ${crash} || skip why"
ends_with 1 "refused name why 'echo why >&2; kill -ABRT \$\$'"
ends_with 1 "refused name why 'echo other >&2; false'"
ends_with 1 'perf true | cat'
ends_with 1 'echo | check name false'
ends_with 1 'chekc name true'

ends_with 2 'skip_case name why'
ends_with 2 'need no-such-program'

finish
