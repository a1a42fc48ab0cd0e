// SPDX-License-Identifier: GPL-2.0
/*
 * code-oracle [-csv] FILE: compare the frames that are read from FILE's code
 * with its unwind tables, at each instruction of the ranges "LOW..HIGH" on stdin.
 *
 * The reader never sees the tables. With -s it sees no names of functions either.
 * -c is for tables that hold only at calls. -v lists the instructions that are not
 * right. Prints how many instructions are right, wrong, unchecked and missing, and
 * for how many the tables are no oracle.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "code/elf-text.h"
#include "code/reader.h"

enum verdict { RIGHT, WRONG, UNCHECKED, MISSING, NO_ORACLE };

/* Where the table saves @reg, from the CFA; 0 if it does not say so. */
static s64 table_slot(Dwarf_Frame *row, int reg)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(row, reg, room, &ops, &nr) || nr != 2 ||
	    ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
		return 0;
	return ops[1].number;
}

static bool table_is_root(Dwarf_Frame *row, const struct code_isa *isa)
{
	Dwarf_Op room[3], *ops;
	bool is_signal;
	size_t nr;

	return dwarf_frame_info(row, NULL, NULL, &is_signal) != isa->ra || is_signal ||
	       (!dwarf_frame_register(row, isa->ra, room, &ops, &nr) && !nr && ops);
}

/* Evaluate the table's CFA on the reader's frame: that must come out as the CFA. */
static enum verdict judge_cfa(Dwarf_Frame *row, const struct code_frame *frame,
			      const struct code_isa *isa)
{
	struct code_frame table = {};
	struct code_state state;
	struct code_value cfa;
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_frame_cfa(row, &ops, &nr) || !nr)
		return UNCHECKED;

	if (nr == 1 && ops[0].atom == DW_OP_bregx && ops[0].number < CODE_NR_REGS) {
		table.cfa_reg = ops[0].number;
		table.cfa_offset = ops[0].number2;
	} else if (ops[0].atom >= DW_OP_breg0 && ops[0].atom <= DW_OP_breg31 && nr > 1 &&
		   ops[1].atom == DW_OP_deref &&
		   (nr == 2 || (nr == 3 && ops[2].atom == DW_OP_plus_uconst))) {
		table.cfa_reg = ops[0].atom - DW_OP_breg0;
		table.cfa_offset = ops[0].number;
		table.indirect = true;
		table.cfa_addend = nr == 3 ? ops[2].number : 0;
	} else {
		return UNCHECKED;
	}

	code_frame__to_state(frame, isa, &state);
	cfa = code_frame__cfa(&table, &state);
	if (code_state__refutes(&state, cfa))
		return WRONG;
	return code_value__equal(cfa, CODE_VALUE(isa->sp, 0)) ? RIGHT : UNCHECKED;
}

/*
 * A register is in two places between its push and its first use, and after its
 * pop, and tables name either. At a call, both must have it on the stack.
 */
static bool slots_agree(Dwarf_Frame *row, const struct code_frame *frame,
			const struct code_isa *isa, bool is_call)
{
	for (int i = 0; i < isa->nr_kept; i++) {
		s64 slot = table_slot(row, isa->kept[i]);

		if (slot && (frame->saved & ~frame->by_reg) >> i & 1 && slot != frame->slots[i])
			return false;
		if (slot && is_call && frame->same >> i & 1)
			return false;
	}
	return true;
}

static enum verdict judge(Dwarf_CFI *cfi, struct code_reader *reader, u64 addr, bool is_call,
			  bool verbose)
{
	const struct code_isa *isa = reader->text->isa;
	const struct code_frame *frame;
	enum verdict verdict = MISSING;
	Dwarf_Frame *row;
	u64 func, end;

	if (dwarf_cfi_addrframe(cfi, addr, &row))
		return NO_ORACLE;

	frame = code_reader__frame(reader, addr, &func, &end);
	if (table_is_root(row, isa))
		verdict = NO_ORACLE;
	else if (frame)
		verdict = slots_agree(row, frame, isa, is_call) ?
			  judge_cfa(row, frame, isa) : WRONG;
	free(row);

	if (verbose && verdict == MISSING)
		printf("missing %llx\n", (unsigned long long)addr);
	else if (verbose && (verdict == WRONG || verdict == UNCHECKED))
		printf("%s %llx r%d%+d height %d saved %x\n",
		       verdict == WRONG ? "wrong" : "unchecked", (unsigned long long)addr,
		       frame->cfa_reg, frame->cfa_offset, frame->height, frame->saved);
	return verdict;
}

/* The table's rule at @addr, as far as it counts from the stack pointer. */
static bool table_frame(struct code_frame *frame, Dwarf_CFI *cfi, const struct code_isa *isa,
			u64 addr)
{
	Dwarf_Frame *row;
	Dwarf_Op *ops;
	bool by_sp;
	size_t nr;

	if (dwarf_cfi_addrframe(cfi, addr, &row))
		return false;

	by_sp = !dwarf_frame_cfa(row, &ops, &nr) && nr == 1 && ops[0].atom == DW_OP_bregx &&
		ops[0].number == isa->sp;
	frame->height = by_sp ? ops[0].number2 : 0;
	for (int i = 0; i < isa->nr_kept; i++)
		frame->slots[i] = table_slot(row, isa->kept[i]);
	free(row);
	return by_sp;
}

/* Do the table's rules @before and @after an instruction contradict what it plainly does? */
static bool rules_clash(const struct code_frame *before, const struct code_frame *after,
			const struct code_isa *isa, const struct code_effect *effect)
{
	const struct code_move *pop = effect->moves[0].kind == MOVE_LOAD ? effect->moves : NULL;

	for (int i = CODE_KEPT_FP; i < isa->nr_kept; i++) {
		if (before->slots[i] && after->slots[i] && before->slots[i] != after->slots[i])
			return true;
		if (pop && pop->reg != isa->kept[i] && before->slots[i] == -before->height)
			return true;
	}
	return after->height != before->height - effect->moves[1].imm;
}

/*
 * The tables of assembly are often wrong. An entry is no oracle if it has a frame
 * at a return, has different ones at the two ends of a jump, or misses a push or a pop.
 */
static bool is_plainly_wrong(Dwarf_CFI *cfi, const struct code_text *text, u64 low, u64 high)
{
	const struct code_isa *isa = text->isa;
	struct code_frame before, after;
	struct code_effect effect;

	for (u64 addr = low; addr < high; addr += effect.len) {
		u64 next = 0;

		code_text__decode(text, addr, &effect);
		if (!table_frame(&before, cfi, isa, addr))
			continue;
		if (effect.flow == FLOW_RETURN && before.height != code_isa__pushed(isa))
			return true;

		if (effect.target && effect.flow != FLOW_CALL)
			next = effect.target;
		else if (!isa->link_register && effect.nr_moves == 2 &&
			 effect.moves[1].reg == isa->sp)
			next = addr + effect.len;

		if (next >= low && next < high && table_frame(&after, cfi, isa, next) &&
		    rules_clash(&before, &after, isa, &effect))
			return true;
	}
	return false;
}

int main(int argc, char **argv)
{
	unsigned long long low, high, counts[NO_ORACLE + 1] = {};
	bool only_calls = false, stripped = false, verbose = false;
	struct code_text text = {};
	struct code_reader reader;
	Dwarf_CFI *cfi;
	Elf *elf;

	for (int opt; (opt = getopt(argc, argv, "csv")) > 0;) {
		only_calls |= opt == 'c';
		stripped |= opt == 's';
		verbose |= opt == 'v';
	}
	if (optind != argc - 1)
		errx(1, "usage: code-oracle [-csv] FILE <RANGES");

	elf_version(EV_CURRENT);
	elf = elf_begin(open(argv[optind], O_RDONLY), ELF_C_READ_MMAP, NULL);
	cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	if (!cfi)
		errx(1, "%s is no ELF file with unwind tables", argv[optind]);

	code_reader__init(&reader, &text);
	while (scanf("%llx..%llx", &low, &high) == 2) {
		struct code_effect effect;
		bool is_dead = false, is_oracle, is_call;

		if (!code_text__at(&text, low, 1)) {
			code_reader__exit(&reader);
			code_text__exit_elf(&text);
			if (!code_text__init_elf(&text, elf, low))
				errx(1, "no code at %llx", low);
			code_text__read_symbols(&text, elf);
			if (stripped)
				text.funcs.nr = 0;
			code_reader__init(&reader, &text);
		}

		is_oracle = !only_calls && !is_plainly_wrong(cfi, &text, low, high);
		for (u64 addr = low; addr < high; addr += effect.len) {
			code_text__decode(&text, addr, &effect);
			/* Traps, and the padding after a jump or a return, are never sampled. */
			if (effect.flow == FLOW_STOP || (is_dead && effect.flow == FLOW_PADDING))
				continue;

			is_dead = effect.flow == FLOW_JUMP || effect.flow >= FLOW_RETURN;
			is_call = effect.flow == FLOW_CALL;
			if (is_oracle || (only_calls && is_call))
				counts[judge(cfi, &reader, addr, is_call, verbose)]++;
			else
				counts[NO_ORACLE]++;
		}
	}
	printf("%llu %llu %llu %llu %llu\n", counts[RIGHT], counts[WRONG], counts[UNCHECKED],
	       counts[MISSING], counts[NO_ORACLE]);
	return 0;
}
