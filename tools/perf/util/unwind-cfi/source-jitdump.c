// SPDX-License-Identifier: GPL-2.0
/* Generated code has no file, but a jitdump may have its unwind tables. */
#include "unwind-cfi/source-jitdump.h"

#include <elfutils/libdw.h>
#include <endian.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "jit/dso-jit.h"
#include "jit/perf-map.h"
#include "jitdump.h"
#include "map.h"
#include "u64-map.h"
#include "unwind-cfi/source.h"

#define SECTION_NAMES "\0.eh_frame"

/* libdw reads unwind tables only from ELF, so wrap the table in as little as will do. */
struct wrapper {
	Elf64_Ehdr ehdr;
	Elf64_Shdr none, eh_frame, names;
	char name_data[16];
	char eh_frame_data[];
};

static struct wrapper *wrapper__new(const struct jit_code *code, u16 e_machine, size_t *size)
{
	struct wrapper *file;

	*size = sizeof(*file) + code->eh_frame_size;
	file = malloc(*size);
	if (!file)
		return NULL;

	*file = (struct wrapper){
		.ehdr = {
			.e_ident = {
				ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
				htole16(1) == 1 ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT,
			},
			.e_type = ET_DYN,
			.e_machine = e_machine,
			.e_version = EV_CURRENT,
			.e_ehsize = sizeof(Elf64_Ehdr),
			.e_shoff = offsetof(struct wrapper, none),
			.e_shentsize = sizeof(Elf64_Shdr),
			.e_shnum = 3,
			.e_shstrndx = 2,
		},
		.eh_frame = {
			.sh_name = 1,
			.sh_type = SHT_PROGBITS,
			/* Its addresses are relative, and assume that it follows the code. */
			.sh_addr = code->start + ALIGN_8(code->size),
			.sh_offset = offsetof(struct wrapper, eh_frame_data),
			.sh_size = code->eh_frame_size,
		},
		.names = {
			.sh_type = SHT_STRTAB,
			.sh_offset = offsetof(struct wrapper, name_data),
			.sh_size = sizeof(SECTION_NAMES),
		},
		.name_data = SECTION_NAMES,
	};
	memcpy(file->eh_frame_data, code->eh_frame, code->eh_frame_size);
	return file;
}

struct cfi_rule *jit_code__cfi_rule(const struct jit_code *code, const struct unwind_arch *arch,
				    u64 ip)
{
	struct cfi_rule *rule = NULL;
	struct wrapper *file;
	Dwarf_Frame *frame;
	Dwarf_CFI *cfi;
	size_t size;
	Elf *elf;

	file = code && code->eh_frame ? wrapper__new(code, arch->e_machine, &size) : NULL;
	if (!file)
		return NULL;

	elf = elf_memory((char *)file, size);
	cfi = dwarf_getcfi_elf(elf);
	if (cfi && !dwarf_cfi_addrframe(cfi, ip, &frame))
		rule = cfi_rule__new(arch, frame);

	/* A rule with expressions would point into the table that we are about to free. */
	if (rule && rule->full) {
		cfi_rule__delete(rule);
		rule = NULL;
	}
	if (rule)
		rule->func = code->start;

	dwarf_cfi_end(cfi);
	elf_end(elf);
	free(file);
	return rule;
}

/* The rules that have been parsed, by address and as a list. */
struct jitdump_rules {
	struct u64_map by_ip;
	struct cfi_rule *list;
};

static void jitdump_rules__exit(void *state)
{
	struct jitdump_rules *rules = state;

	u64_map__exit(&rules->by_ip);
	cfi_rule__delete_list(rules->list);
}

static bool jitdump__lookup(const struct rule_query *query, struct cfi_lookup *found)
{
	struct dso *dso = map__dso(query->map);
	struct jitdump_rules *rules;
	struct cfi_rule *rule;

	rules = query->image ? NULL : dso__source_state(dso, &rule_source__jitdump);
	if (!rules)
		return false;

	rule = u64_map__find(&rules->by_ip, query->ip);
	if (!rule) {
		rule = jit_code__cfi_rule(dso__find_jit_code(dso, query->ip), query->arch,
					  query->ip);
		if (!rule)
			return false;

		cfi_rule__keep(rule, &rules->list);
		u64_map__set(&rules->by_ip, query->ip, rule);
	}
	found->rule = rule;
	return true;
}

const struct rule_source rule_source__jitdump = {
	.lookup = jitdump__lookup,
	.origin = CALLCHAIN_ORIGIN_CFI,
	.state_size = sizeof(struct jitdump_rules),
	.exit = jitdump_rules__exit,
};
