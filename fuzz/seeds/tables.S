/* SPDX-License-Identifier: GPL-2.0 */
/* Each kind of unwind rule, for the fuzzer of tables to start from. No instruction matters. */
#ifdef DEBUG_FRAME
	.cfi_sections .debug_frame
#endif
	.globl _start
_start:
	.cfi_startproc
	nop
	.cfi_def_cfa_offset 16
	.cfi_offset 6, -16
	nop
	.cfi_remember_state
	.cfi_def_cfa_register 6
	.cfi_register 3, 1
	nop
	/* def_cfa_expression: breg7 8, deref */
	.cfi_escape 0x0f, 3, 0x77, 8, 0x06
	/* expression for register 6: breg6 0 */
	.cfi_escape 0x10, 6, 2, 0x76, 0
	nop
	.cfi_restore_state
	.cfi_undefined 16
	nop
	.cfi_endproc

	.cfi_startproc
	.cfi_signal_frame
	/* val_offset for register 7 */
	.cfi_escape 0x14, 7, 1
	nop
	.cfi_endproc
