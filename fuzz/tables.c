// SPDX-License-Identifier: GPL-2.0
/* The input is an ELF file. Look up and follow its unwind rules around its entry point. */
#include "fuzz.h"

#include <libelf.h>
#include <sys/mman.h>

#include "code/call-site.h"
#include "dso.h"
#include "dso-image.h"
#include "unwind-cfi/source-tables.h"
#include "unwind-cfi/rule.h"

static char path[32];
static int fd;

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	elf_version(EV_CURRENT);
	fd = memfd_create("elf", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return 0;
}

static void step(const struct cfi_rule *rule, const struct unwind_arch *arch)
{
	u64 words[16], cfa;
	struct cfi_state state = {
		.arch = arch,
		.dump = { .start = 0x1000, .size = sizeof(words), .data = words },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = 0x1010 + i * 8;
	for (int reg = 0; reg < arch->nr_regs; reg++)
		cfi_state__set(&state, reg, reg == arch->sp ? 0x1000 : 0x1020);
	cfi_rule__step(rule, &state, &cfa);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct dso *dso = dso__new(path);
	const struct dso_image *image;

	fuzz__fill_file(fd, data, size);
	image = dso__image(dso);
	for (u64 offset = 0; image && offset < 48; offset++) {
		const struct cfi_rule *rule = dso__cfi_rule(dso, image->entry + offset);
		u64 target;

		if (rule)
			step(rule, unwind_arch__find(image->e_machine));
		dso_image__call_before(image, image->entry + offset, &target);
	}
	dso__put(dso);
	return 0;
}
