#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The next addr2line style is tried when libdw has no answer

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

# Older libdw cannot inflate these.
try_inlines "zstd sections" '
	cc -O2 -g -no-pie t.c -o t
	objcopy --compress-debug-sections=zstd t
	nm t | grep -w spin | cut -d" " -f1 | addr2line -e t | grep t.c'

# libdw reads lines only through a compile unit. llvm-addr2line, here a stand-in, may know more.
cat > oracle <<'END'
#!/bin/sh
while read -r address; do
	if [ "${address}" = , ]; then echo ,; else printf '0x1\nspin\noracle.c:42\n'; fi
done
END
chmod +x oracle
printf '[addr2line]\nstyle = libdw,addr2line\n' > .perfconfig
echo 'int other(void) { return 1; }' > other.c

if build "Miss" 'cc -O2 -c t.c; cc -O2 -g -no-pie t.o other.c -o t'; then
	record_inlines ./t
	expect_inlines "A configured style follows a miss" 'spin oracle.c:42;' --addr2line ./oracle
fi

finish
