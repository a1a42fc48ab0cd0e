# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds ./jit, a toy runtime that runs a copy of one loop in anonymous memory
# and names it in the way that its argument says.

# shellcheck source=harness.sh
. "$(dirname "${BASH_SOURCE[0]}")"/harness.sh

need_feature dwarf
need_recording --call-graph dwarf

cat > jit.c <<'END'
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char __start_model[], __stop_model[];
#define SIZE ((size_t)(__stop_model - __start_model))

/* Keeps no frame pointer, and nothing on the stack but the return address. */
__attribute__((section("model"), used)) static void loop(volatile unsigned long *n)
{
	while (--*n)
		;
}

static char *copy_to(char *code)
{
	memcpy(code, __start_model, SIZE);
	__builtin___clear_cache(code, code + SIZE);
	return code;
}

static char *generate(void)
{
	return copy_to(mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

__attribute__((noinline)) void enter(char *code)
{
	volatile unsigned long n = 100000000;

	((void (*)(volatile unsigned long *))code)(&n);
	n = 0;
}

static void name(char *code, const char *text)
{
	static int last_pid;
	char path[32];
	FILE *file;

	sprintf(path, "/tmp/perf-%d.map", getpid());
	file = fopen(path, last_pid == getpid() ? "a" : "w");
	fprintf(file, "%p %zx %s\r\n", code, SIZE, text);
	fclose(file);
	last_pid = getpid();
	file = fopen("maps", "a");
	fprintf(file, "%s\n", path);
	fclose(file);
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void dump(char *code, const char *text)
{
	static FILE *file;
	uint32_t header[10] = { 0x4a695444, 1, 40, 0, 0, getpid() };
	/* For x86-64, a CIE with "CFA is rsp + 8, rip is at CFA - 8", and an FDE. */
	struct { uint32_t id, size; uint64_t time, data, hdr, mapped; char cie[24]; int fde[6]; }
	unwind = { 4, sizeof(unwind), 0, 48, 0, 0,
		   "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0",
		   { 16, 28, -(int)((SIZE + 7) & ~7) - 32, SIZE } };
	struct { uint32_t id, size; uint64_t time; uint32_t pid, tid; uint64_t vma, addr, len, nr; }
	load = { 0, sizeof(load) + strlen(text) + 1 + SIZE, now(), getpid(), getpid(),
		 (uintptr_t)code, (uintptr_t)code, SIZE, 0 };
	char path[32];

	sprintf(path, "jit-%d.dump", getpid());
	if (file) {
		fseek(file, -(long)sizeof(load) / 2, SEEK_CUR);
	} else {
		file = fopen(path, "w+");
		fwrite(header, sizeof(header), 1, file);
	}
	fwrite(&unwind, sizeof(unwind), 1, file);
	fwrite(&load, sizeof(load), 1, file);
	fwrite(text, strlen(text) + 1, 1, file);
	fwrite(code, SIZE, 1, file);
	/* The next record is half written. */
	fwrite(&load, sizeof(load) / 2, 1, file);
	fflush(file);
	mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
}

int main(int argc, char **argv)
{
	char *code = generate();

	if (!strcmp(argv[1], "dump")) {
		dump(code, "from the dump");
	} else if (!strcmp(argv[1], "redump")) {
		dump(code, "first");
		enter(code);
		dump(code, "second");
		enter(code);
		dump(code, "third");
		/* A child that goes on with the code. */
		if (argc > 2 && fork())
			return wait(NULL) < 0;
	} else if (!strcmp(argv[1], "reuse")) {
		name(code, "old");
		name(code, "f");
	} else {
		name(code, "parent");
	}
	if (!strcmp(argv[1], "fork")) {
		if (fork())
			return wait(NULL) < 0;
		name(copy_to(code + 2048), "child");
		enter(code + 2048);
		/* The kernel reports the inherited memory again, as the child's. */
		mprotect(code, 4096, PROT_READ | PROT_EXEC);
	}
	do
		enter(code);
	while (!strcmp(argv[1], "forever"));
	return 0;
}
END

compile -O2 -g -fomit-frame-pointer -fno-stack-protector jit.c -o jit

remove_maps() {
	xargs rm -f < "${scratch}/maps"
	: > "${scratch}/maps"
}
: > maps
at_exit remove_maps

# record_jit [OPTION...] COMMAND...
record_jit() {
	run_perf record -q "${ring[@]}" -e cpu-clock:u -F 4000 --call-graph dwarf,2048 -o perf.data "$@"
}

# expect_names NAME FILE PATTERN...: ten stacks or more in FILE start with each PATTERN.
expect_names() {
	local name=$1 file=$2 status=0 pattern
	shift 2

	run_perf script -i "${file}" -F ip,sym | awk '
		NF	{ sub(/^[ \t]*[0-9a-f]+ /, ""); printf "%s;", $0; next }
			{ print "" }' > names.txt
	for pattern in "$@"; do
		[ "$(grep -c "^${pattern}" names.txt)" -ge 10 ] || status=1
	done
	[ "${status}" -eq 0 ] || sort names.txt | uniq -c | sort -rn | head -n 3
	verdict "${name}" "${status}"
}
