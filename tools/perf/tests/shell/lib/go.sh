# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests that build Go programs, with whichever release of Go is installed.

# shellcheck source=harness.sh
. "$(dirname "${BASH_SOURCE[0]}")"/harness.sh

need go
need_feature dwarf

export GOCACHE=${GOCACHE:-${scratch}/go-cache} GOPROXY=off GOTOOLCHAIN=local GOFLAGS=
# The 19 of Go 1.19.
go_release=$(go version | sed -nE 's/.*go1\.([0-9]+).*/\1/p')
[ "${go_release:-0}" -ge 18 ] || skip "Go is older than 1.18"
