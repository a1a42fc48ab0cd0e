#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind from an epilogue

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64

# As compilers do, leaf() says nothing of rbp when it pops it. Its callers need rbp.
cat > leaf.s <<'END'
	.globl leaf
	.type leaf, @function
leaf:	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov $150000000, %ebp
	mov %ebp, %eax
	pop %rbp
	.cfi_def_cfa_offset 8
1:	dec %eax
	jnz 1b
	ret
	.cfi_endproc
	.size leaf, . - leaf
	.section .note.GNU-stack, "", @progbits
END
sed 's/.*void leaf.*/void leaf(void);/' chain.c > callers.c
try "After the pop" 'cc -O2 -fno-omit-frame-pointer callers.c leaf.s -o t'

finish
