// SPDX-License-Identifier: GPL-2.0
/*
 * The input is machine code, whose first byte picks the instruction set, or an ELF
 * file. Read the frame at each byte of the code, in both directions.
 */
#include "fuzz.h"

#include <gelf.h>

#include "code/elf-text.h"
#include "code/reader.h"

#define TEXT_ADDR	0x10000
/* In bytes. Longer junk only takes longer. */
#define TEXT_MAX	512

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	elf_version(EV_CURRENT);
	return 0;
}

/* The stepper indexes with the register, and must be able to find the return address. */
static void check_frame(const struct code_frame *frame)
{
	assert(frame->cfa_reg < CODE_REG_TEMP);
	assert((frame->same | frame->saved) >> CODE_KEPT_RA & 1);
	assert(!(frame->same & frame->saved));
	assert(frame->indirect || !frame->by_reg);
}

static void read_text(const struct code_text *text)
{
	struct code_reader up, down;
	u64 func, end;

	code_reader__init(&up, text);
	code_reader__init(&down, text);
	for (u64 offset = text->size; offset--;)
		code_reader__frame(&down, text->addr + offset, &func, &end);

	for (u64 addr = text->addr; addr < text->addr + text->size; addr++) {
		const struct code_frame *other = code_reader__frame(&down, addr, &func, &end);
		const struct code_frame *frame = code_reader__frame(&up, addr, &func, &end);

		assert(!frame == !other);
		if (!frame)
			continue;

		assert(!memcmp(frame, other, sizeof(*frame)));
		assert(func <= addr && addr < end);
		check_frame(frame);
	}
	code_reader__exit(&up);
	code_reader__exit(&down);
}

static void read_elf(const u8 *data, size_t size)
{
	/* libelf may write to its image. */
	char *copy = malloc(size);
	Elf *elf = elf_memory(memcpy(copy, data, size), size);
	struct code_text text;
	GElf_Ehdr ehdr;

	if (gelf_getehdr(elf, &ehdr) && code_text__init_elf(&text, elf, ehdr.e_entry)) {
		code_text__read_symbols(&text, elf);
		read_text(&text);
		code_text__exit_elf(&text);
	}
	elf_end(elf);
	free(copy);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct code_isa * const isas[] = {
		&code_isa__x86_64, &code_isa__i386, &code_isa__arm64,
	};

	if (size >= SELFMAG && !memcmp(data, ELFMAG, SELFMAG))
		read_elf(data, size);
	else if (size && size <= TEXT_MAX)
		read_text(&(struct code_text){
			.isa = isas[data[0] % ARRAY_SIZE(isas)],
			.bytes = data + 1,
			.addr = TEXT_ADDR,
			.size = size - 1,
		});
	return 0;
}
