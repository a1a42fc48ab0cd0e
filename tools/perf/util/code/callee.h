/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_CALLEE_H
#define __PERF_CODE_CALLEE_H

#include "code/text.h"
#include "u64-map.h"

/**
 * struct code_call - What comes of a call.
 * @fate: Whether the code after it is where it goes on.
 * @is_leaf: The callee was not seen to call what needs an aligned stack, so the
 *	compiler may not have aligned it for this call either.
 * @pops: The bytes of arguments that the callee takes off the stack.
 */
struct code_call {
	enum {
		/* The callee cannot be read, and nothing speaks against a return. */
		CALL_MAY_RETURN,
		CALL_RETURNS,
		CALL_NEVER_RETURNS,
	} fate:8;
	bool is_leaf;
	u16 pops;
};

/* The calls of @text that have been judged. It starts with an empty @known. */
struct code_callees {
	const struct code_text *text;
	struct u64_map known;
};

/* Judge the call @effect at @addr, by its callee and by the code that follows it. */
struct code_call code_callees__judge(struct code_callees *callees, u64 addr,
				     const struct code_effect *effect);

#endif /* __PERF_CODE_CALLEE_H */
