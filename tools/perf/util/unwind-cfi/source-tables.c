// SPDX-License-Identifier: GPL-2.0
/* Rules from an ELF file's unwind tables, and for the stubs that those leave out. */
#include "unwind-cfi/source-tables.h"

#include <errno.h>
#include <linux/err.h>

#include "dso-image.h"
#include "map.h"
#include "unwind-cfi/source.h"
#include "unwind-cfi/table.h"

struct dso_tables {
	/* For the addresses that .eh_frame does not settle: a rule, or an ERR_PTR(). */
	struct u64_map rules;
	/* The list of the rules that are of no table. */
	struct cfi_rule *others;
	struct cfi_table eh_frame, debug_frame;
	bool eh_frame_tried, debug_frame_tried;
	/* The file that has .debug_frame, if it is another. */
	struct dso_image *debug_image;
};

static void dso_tables__exit(void *state)
{
	struct dso_tables *tables = state;

	u64_map__exit(&tables->rules);
	cfi_rule__delete_list(tables->others);
	cfi_table__exit(&tables->eh_frame);
	cfi_table__exit(&tables->debug_frame);
	dso_image__delete(tables->debug_image);
}

static struct cfi_table *dso_tables__eh_frame(struct dso_tables *tables, struct dso *dso)
{
	if (!tables->eh_frame_tried)
		cfi_table__open_eh_frame(&tables->eh_frame, dso__image(dso));
	tables->eh_frame_tried = true;
	return &tables->eh_frame;
}

/* This one is slow to open, so it waits for an address that .eh_frame lacks. */
static struct cfi_table *dso_tables__debug_frame(struct dso_tables *tables, struct dso *dso)
{
	const struct dso_image *image = dso__image(dso);

	if (tables->debug_frame_tried)
		return &tables->debug_frame;

	tables->debug_frame_tried = true;
	if (!dso_image__section(image, ".debug_frame")) {
		tables->debug_image = dso__debug_image(dso, ".debug_frame");
		image = tables->debug_image;
	}
	if (image)
		cfi_table__open_debug_frame(&tables->debug_frame, image);
	return &tables->debug_frame;
}

/* @rule is that of .eh_frame, or NULL. */
static struct cfi_rule *dso_tables__find_rule(struct dso_tables *tables, struct dso *dso,
					      const struct unwind_arch *arch, u64 addr,
					      struct cfi_rule *rule)
{
	const struct dso_image *image = dso__image(dso);

	if (!rule)
		rule = cfi_table__rule(dso_tables__debug_frame(tables, dso), arch, addr);

	/* musl's trampoline has no rules. arm64's have none, or lose the interrupted PC. */
	if ((!rule || arch->link_register) &&
	    (dso_image__is_sigreturn(image, addr + 1) || dso_image__is_sigreturn(image, addr)))
		return cfi_rule__keep(cfi_rule__new_sigreturn(arch), &tables->others);

	/* No table can describe the code that two threads run on different stacks. */
	if (arch->is_cloning && (!rule || arch->link_register) && arch->is_cloning(image, addr)) {
		rule = cfi_rule__keep(cfi_rule__new_entry(arch), &tables->others);
		if (rule)
			rule->clones = true;
		return rule;
	}

	/* The PLT has no rules in a static program, nor if lld made it. */
	if (!rule && arch->is_plt_jump && arch->is_plt_jump(image, addr))
		return cfi_rule__keep(cfi_rule__new_entry(arch), &tables->others);

	return rule;
}

const struct cfi_rule *dso__cfi_rule(struct dso *dso, u64 addr)
{
	struct dso_tables *tables = dso__source_state(dso, &rule_source__tables);
	const struct dso_image *image = dso__image(dso);
	const struct unwind_arch *arch = image ? unwind_arch__find(image->e_machine) : NULL;
	struct cfi_rule *rule;

	if (!tables || !arch)
		return NULL;

	rule = u64_map__find(&tables->rules, addr);
	if (!rule) {
		rule = cfi_table__rule(dso_tables__eh_frame(tables, dso), arch, addr);
		if (rule && !arch->link_register)
			return rule;

		rule = dso_tables__find_rule(tables, dso, arch, addr, rule) ?: ERR_PTR(-ENOENT);
		u64_map__set(&tables->rules, addr, rule);
	}
	return IS_ERR(rule) ? NULL : rule;
}

u64 dso__cfi_next_entry(struct dso *dso, u64 addr)
{
	struct dso_tables *tables = dso__source_state(dso, &rule_source__tables);

	if (!tables || !dso__image(dso))
		return 0;
	return cfi_index__next(&dso_tables__eh_frame(tables, dso)->index, addr);
}

static bool tables__lookup(const struct rule_query *query, struct cfi_lookup *found)
{
	found->rule = query->image ? dso__cfi_rule(map__dso(query->map), query->addr) : NULL;
	return found->rule;
}

const struct rule_source rule_source__tables = {
	.lookup = tables__lookup,
	.origin = CALLCHAIN_ORIGIN_CFI,
	.state_size = sizeof(struct dso_tables),
	.exit = dso_tables__exit,
};
