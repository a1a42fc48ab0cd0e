// SPDX-License-Identifier: GPL-2.0
/*
 * libdebuginfod brings libcurl and some thirty other libraries, which take
 * longer to load than the rest of perf. These stand in for the functions that
 * perf calls, and load it once there is a server to ask.
 */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdlib.h>

#include "debug.h"

#define LIBRARY	"libdebuginfod.so.1"

/* The library is never unloaded, so dlopen() finds it at once from the second time on. */
#define REAL(function)	((typeof(&function))dlsym(dlopen(LIBRARY, RTLD_LAZY), #function))

debuginfod_client *debuginfod_begin(void)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);

	if (!servers || !*servers)
		return NULL;

	if (!dlopen(LIBRARY, RTLD_LAZY)) {
		pr_warning_once("Cannot use %s: %s\n", DEBUGINFOD_URLS_ENV_VAR, dlerror());
		return NULL;
	}
	return REAL(debuginfod_begin)();
}

int debuginfod_find_debuginfo(debuginfod_client *client, const unsigned char *id, int id_len,
			      char **path)
{
	return REAL(debuginfod_find_debuginfo)(client, id, id_len, path);
}

int debuginfod_find_executable(debuginfod_client *client, const unsigned char *id, int id_len,
			       char **path)
{
	return REAL(debuginfod_find_executable)(client, id, id_len, path);
}

int debuginfod_find_source(debuginfod_client *client, const unsigned char *id, int id_len,
			   const char *filename, char **path)
{
	return REAL(debuginfod_find_source)(client, id, id_len, filename, path);
}

void debuginfod_set_progressfn(debuginfod_client *client, debuginfod_progressfn_t fn)
{
	REAL(debuginfod_set_progressfn)(client, fn);
}

void debuginfod_set_user_data(debuginfod_client *client, void *data)
{
	REAL(debuginfod_set_user_data)(client, data);
}

void *debuginfod_get_user_data(debuginfod_client *client)
{
	return REAL(debuginfod_get_user_data)(client);
}

const char *debuginfod_get_url(debuginfod_client *client)
{
	return REAL(debuginfod_get_url)(client);
}

void debuginfod_end(debuginfod_client *client)
{
	REAL(debuginfod_end)(client);
}
