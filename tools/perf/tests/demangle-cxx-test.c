// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"
#include "symbol.h"
#include "tests.h"

static int test__demangle_cxx(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* Each of these C names is also the encoding of a C++ type. */
	static const char * const plain[] = { "a", "b", "f", "Pi", "Ss", "Dn", "PKc" };
	int ret = TEST_OK;
	char *name;

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		name = dso__demangle_sym(/*dso=*/NULL, /*kmodule=*/0, plain[i]);
		if (name) {
			pr_debug("FAILED: %s became %s\n", plain[i], name);
			ret = TEST_FAIL;
		}
		free(name);
	}

#ifdef HAVE_CXA_DEMANGLE_SUPPORT
	name = dso__demangle_sym(/*dso=*/NULL, /*kmodule=*/0, "_ZN3app4spinEi");
	if (!name || !strstarts(name, "app::spin")) {
		pr_debug("FAILED: _ZN3app4spinEi became %s\n", name ?: "nothing");
		ret = TEST_FAIL;
	}
	free(name);
#endif
	return ret;
}

DEFINE_SUITE("Demangle C++", demangle_cxx);
