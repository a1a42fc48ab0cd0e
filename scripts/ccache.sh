#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Linked to by a compiler's name, from the first directory on PATH: runs that
# compiler through ccache. ccache hashes the absolute path in -Wp,-MT, so that
# no two checkouts would share an object. Only tools/lib, which is built without
# fixdep, needs that flag.
arguments=()
for argument; do
	[[ $argument == -Wp,-MT,* && $PWD == */tools/perf ]] || arguments+=("$argument")
done
PATH=${PATH#*:} exec ccache "${0##*/}" "${arguments[@]}"
