// SPDX-License-Identifier: GPL-2.0
#include "profile/output.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "debug.h"
#include "header.h"
#include "profile/profile.h"

static bool is_recording(const char *path)
{
	struct stat st;
	u64 magic = 0;
	FILE *fp;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;

	fp = fopen(path, "r");
	if (!fp)
		return false;
	if (fread(&magic, sizeof(magic), 1, fp) != 1)
		magic = 0;
	fclose(fp);
	return is_perf_magic(magic);
}

int output__check(const char *path)
{
	if (!strcmp(path, "-") && isatty(STDOUT_FILENO)) {
		pr_err("Not writing this to a terminal. Name a file with -o.\n");
		return -EINVAL;
	}
	if (strcmp(path, "-") && is_recording(path)) {
		pr_err("Not writing over the recording %s. Name another file with -o.\n", path);
		return -EINVAL;
	}
	return 0;
}

int profile__save(const struct profile *profile, const char *path,
		  int (*write)(const struct profile *profile, FILE *fp))
{
	const struct profile_recording *last = &profile->recordings[profile->nr_recordings - 1];
	bool is_file = strcmp(path, "-");
	FILE *fp = is_file ? fopen(path, "w") : stdout;
	int err = fp ? write(profile, fp) : -errno;

	if (!err && (fflush(fp) || ferror(fp)))
		err = -errno ?: -EIO;
	if (fp && is_file && fclose(fp) && !err)
		err = -errno;
	if (err) {
		errno = -err;
		pr_err("Cannot write %s: %m\n", path);
		return err;
	}

	if (quiet || !is_file)
		return 0;

	if (profile->nr_recordings == 1)
		pr_info("Wrote %s: %" PRIu64 " samples, %.1f%% with whole stacks.\n", path,
			last->samples, 100.0 * last->whole / (last->samples ?: 1));
	else
		pr_info("Wrote %s.\n", path);
	return 0;
}

bool output__is_svg(const char *path)
{
	const char *ending = strrchr(path, '.');

	return ending && !strcasecmp(ending, ".svg");
}

int profile__save_flame(const struct profile *profile, const char *path)
{
	return profile__save(profile, path,
			     output__is_svg(path) ? profile__write_svg : profile__write_page);
}

char *cost__format(double cost, bool is_time, char buf[COST_TEXT_SIZE])
{
	static const char * const times[] = { " ns", " us", " ms", " s" };
	static const char * const counts[] = { "", " k", " M", " G" };
	size_t unit = 0;
	int decimals;

	while (fabs(cost) >= 999.5 && unit + 1 < ARRAY_SIZE(times)) {
		cost /= 1000;
		unit++;
	}
	decimals = !unit || fabs(cost) >= 99.95 ? 0 : fabs(cost) >= 9.995 ? 1 : 2;
	scnprintf(buf, COST_TEXT_SIZE, "%.*f%s", decimals, cost,
		  !cost ? "" : is_time ? times[unit] : counts[unit]);
	return buf;
}
