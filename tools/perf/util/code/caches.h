/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_CACHES_H
#define __PERF_CODE_CACHES_H

#include "../addr-cache.h"

/**
 * struct code_caches - What has been read from the code of a machine's processes.
 * @insns: See code__insn().
 * @paths: See code__walk_cached().
 * @funcs: The calls and jumps of each function.
 * @links: See code__link().
 * @frames: See code__check_caller().
 */
struct code_caches {
	struct addr_cache insns, paths, funcs, links, frames;
};

static inline void code_caches__exit(struct code_caches *caches)
{
	addr_cache__exit(&caches->insns);
	addr_cache__exit(&caches->paths);
	addr_cache__exit(&caches->funcs);
	addr_cache__exit(&caches->links);
	addr_cache__exit(&caches->frames);
}

#endif /* __PERF_CODE_CACHES_H */
