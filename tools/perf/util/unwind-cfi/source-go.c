// SPDX-License-Identifier: GPL-2.0
/*
 * Rules from Go's own table. It comes before the .debug_frame that Go's linker
 * makes of it, which a release lacks, and which says neither where the frame
 * pointer is saved nor which functions move to another stack.
 */
#include "unwind-cfi/source-go.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "code/call-site.h"
#include "dso-image.h"
#include "go/elf.h"
#include "map.h"
#include "u64-map.h"
#include "unwind-cfi/source.h"

/* In bytes: Go's compiler refuses a larger frame. */
#define FRAME_SIZE_MAX	(1 << 30)

struct go_state {
	bool probed;
	/* It is Go, but of a release whose table cannot be read. */
	bool lacks_table;
	struct go_table table;
	/* Address to rule. */
	struct u64_map by_addr;
	struct cfi_rule *rules;
};

/**
 * enum go_role - What a function of the runtime does to the stack.
 * @GO_ORDINARY: Nothing that the table's flags do not tell.
 * @GO_ROOT: It has no caller.
 * @GO_RESTARTS: It starts on a fresh stack, and what it then calls never returns.
 * @GO_ABANDONS: It leaves its callers behind, and its frame pointer with them. They
 *	may since have been moved, or be running on another thread.
 * @GO_INJECTED: A signal handler has made it look as if it were called.
 * @GO_HANDLER: The kernel calls it for a signal. Go's tracebacks end there; ours go on.
 * @GO_SIGRETURN: That returns to it.
 */
enum go_role {
	GO_ORDINARY,
	GO_ROOT,
	GO_RESTARTS,
	GO_ABANDONS,
	GO_INJECTED,
	GO_HANDLER,
	GO_SIGRETURN,
};

/* The table has an ID for most of these, but each release numbers them anew. */
static enum go_role go_func__role(const struct go_func *func)
{
	static const struct {
		const char *name;
		enum go_role role;
	} roles[] = {
		{ "runtime.clone", GO_RESTARTS },
		{ "runtime.mcall", GO_RESTARTS },
		{ "gogo", GO_ABANDONS },
		{ "runtime.morestack", GO_ABANDONS },
		{ "runtime.asyncPreempt", GO_INJECTED },
		{ "runtime.debugCallV2", GO_INJECTED },
		{ "runtime.sigpanic", GO_INJECTED },
		{ "runtime.sigpanic0", GO_INJECTED },
		{ "runtime.sigtramp", GO_HANDLER },
		{ "runtime.sigreturn", GO_SIGRETURN },
		{ "runtime.sigreturn__sigaction", GO_SIGRETURN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (!strcmp(func->name, roles[i].name))
			return roles[i].role;
	}
	return func->is_top ? GO_ROOT : GO_ORDINARY;
}

static bool go_site__fill(const struct go_site *site, struct cfi_rule *rule)
{
	switch (site->image->e_machine) {
	case EM_X86_64:
		return go_site__fill_x86_64(site, rule);
	case EM_386:
		return go_site__fill_i386(site, rule);
	case EM_AARCH64:
		return go_site__fill_arm64(site, rule);
	default:
		return false;
	}
}

/* Returns NULL if the callers are out of reach. */
static struct cfi_rule *go_site__new_rule(const struct go_site *site,
					  const struct unwind_arch *arch)
{
	const struct go_func *func = &site->func;
	enum go_role role = go_func__role(func);
	bool has_no_way_back = role == GO_RESTARTS || role == GO_ABANDONS;
	struct cfi_rule *rule;

	/* A handler's return address is looked up one byte early, in the function before. */
	if (role == GO_SIGRETURN || dso_image__is_sigreturn(site->image, site->addr + 1))
		return cfi_rule__new_sigreturn(arch);

	rule = zalloc(sizeof(*rule) + GO_RULE_SLOTS * sizeof(*rule->saved));
	if (!rule)
		return NULL;

	rule->func = func->start;
	rule->func_size = func->end - func->start;
	rule->cfa_reg = arch->sp;
	rule->cfa_offset = site->delta;

	/* What restarts makes one call through a register, and that is on the new stack. */
	rule->root = role == GO_ROOT ||
		     (role == GO_RESTARTS &&
		      dso_image__call_before(site->image, site->addr + 1, NULL) == CALL_INDIRECT);
	if (rule->root)
		return rule;

	rule->interrupts = role == GO_INJECTED;
	rule->switches = func->writes_sp && site->addr != func->start;
	if (!go_site__fill(site, rule) || (rule->switches && has_no_way_back)) {
		free(rule);
		return NULL;
	}

	/* By SP it would find whatever the other stack has left there: let it not step. */
	if (rule->switches)
		rule->cfa_reg = UNWIND_NR_REGS;
	return rule;
}

static bool go__lookup(const struct rule_query *query, struct cfi_lookup *found)
{
	struct dso *dso = map__dso(query->map);
	struct go_state *go = query->image ? dso__source_state(dso, &rule_source__go) : NULL;
	struct go_site site = { .image = query->image, .addr = query->addr };
	struct cfi_rule *rule;
	struct go_range delta;

	if (!go)
		return false;

	if (!go->probed) {
		go->lacks_table = go_table__read_elf(&go->table, query->image->elf) &&
				  dso_image__section(query->image, ".noptrdata");
		go->probed = true;
	}
	if (go->lacks_table && map__is_at_go_switch(query->map, query->ip)) {
		found->stop = CALLCHAIN_STOP_OTHER_STACK;
		return true;
	}

	found->rule = u64_map__find(&go->by_addr, site.addr);
	if (found->rule)
		return true;

	/* The table also lists the C code that Go has linked itself, but without deltas. */
	if (!go_table__find(&go->table, site.addr, &site.func) ||
	    !go_func__sp_delta(&site.func, site.addr, &delta))
		return false;

	/* Around vfork(), the return address has been popped into a register. */
	if (delta.value < 0 || delta.value > FRAME_SIZE_MAX) {
		found->stop = CALLCHAIN_STOP_NO_UNWIND_INFO;
		return true;
	}

	site.delta = delta.value;
	rule = cfi_rule__keep(go_site__new_rule(&site, query->arch), &go->rules);
	if (rule)
		u64_map__set(&go->by_addr, site.addr, rule);
	else
		found->stop = CALLCHAIN_STOP_OTHER_STACK;
	found->rule = rule;
	return true;
}

static void go__exit(void *state)
{
	struct go_state *go = state;

	u64_map__exit(&go->by_addr);
	cfi_rule__delete_list(go->rules);
}

const struct rule_source rule_source__go = {
	.lookup = go__lookup,
	.origin = CALLCHAIN_ORIGIN_CFI,
	.exact = true,
	.state_size = sizeof(struct go_state),
	.exit = go__exit,
};
