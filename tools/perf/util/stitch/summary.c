// SPDX-License-Identifier: GPL-2.0
#include "stitch/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "debug.h"
#include "stitch/convert.h"
#include "stitch/relay.h"
#include "ui/progress.h"

/* Below this share of whole stacks, the user is pointed to the causes. */
#define WHOLE_ENOUGH	95.0

static void show_progress(struct ui_progress *p)
{
	/* The other kind counts the last few records, as they are sorted. */
	if (p->size && p->total)
		fprintf(stderr, "\rStitching... %3" PRIu64 "%%\r", p->curr * 100 / p->total);
}

static void clear_progress(void)
{
	fputs("\r\033[K", stderr);
}

void stitch__show_progress(void)
{
	static struct ui_progress_ops ops = { show_progress, show_progress, clear_progress };

	if (!quiet && isatty(STDERR_FILENO))
		ui_progress__ops = &ops;
}

static const char *size_str(char *buf, size_t len, u64 bytes)
{
	if (bytes < 1000 * 1000)
		snprintf(buf, len, "%.1f KB", bytes / 1e3);
	else
		snprintf(buf, len, "%.1f MB", bytes / 1e6);
	return buf;
}

void stitch__print_summary(const struct callchain_convert_stats *stats, const char *output,
			   unsigned int nr_files)
{
	double scale = stats->stacks ? 100.0 / stats->stacks : 0;
	char in[32], out[32];

	if (quiet)
		return;

	if (stats->stacks) {
		fprintf(stderr, "Whole stacks: %" PRIu64 " of %" PRIu64 " (%.1f%%) before, %"
			PRIu64 " (%.1f%%) after.\n", stats->whole_before, stats->stacks,
			stats->whole_before * scale, stats->whole, stats->whole * scale);
	} else if (stats->mended) {
		fprintf(stderr, "Repaired the skid of %" PRIu64 " frame pointer chains. No sample has a stack dump.\n",
			stats->mended);
	} else if (stats->samples > stats->added) {
		fprintf(stderr, "No sample has a stack dump to unwind, so the stacks are as recorded.\n");
	}

	fprintf(stderr, "Wrote %" PRIu64 " samples to ", stats->samples);
	if (nr_files > 1)
		fprintf(stderr, "%u files, ending with ", nr_files);
	fprintf(stderr, "%s: %s, from %s.\n", strcmp(output, "-") ? output : "stdout",
		size_str(out, sizeof(out), stats->bytes_out),
		size_str(in, sizeof(in), stats->bytes_in));

	if (!stats->samples || !strcmp(output, "-"))
		return;

	if (!stats->stacks)
		fprintf(stderr, "'perf stitch stat -i %s' tells how many are whole.\n", output);
	else if (stats->whole * scale < WHOLE_ENOUGH)
		fprintf(stderr, "'perf stitch stat -i %s' tells why the others end early.\n",
			output);
}

void stitch__print_losses(const struct callchain_convert_stats *stats,
			  const struct stitch_relay_stats *relay)
{
	double scale = 100.0 / (stats->samples + stats->lost + relay->thinned);

	/* A kernel may also count the periods of a timer that it could not serve in time. */
	if (stats->lost > 2 * stats->lost_in_ring) {
		fprintf(stderr,
			"Lost %" PRIu64 " samples (%.1f%%) by the kernel's count, %" PRIu64 " of them to full ring buffers.\n"
			"Sample less often (-F, -c).\n",
			stats->lost, stats->lost * scale, stats->lost_in_ring);
	} else if (stats->lost) {
		fprintf(stderr,
			"Lost %" PRIu64 " samples (%.1f%%): the ring buffers were full.\n"
			"Sample less often (-F, -c), or enlarge them (-m, and perhaps 'ulimit -l').\n",
			stats->lost, stats->lost * scale);
	}
	if (relay->thinned) {
		fprintf(stderr,
			"Left out %" PRIu64 " samples (%.1f%%) at random, as they came faster than perf unwinds.\n"
			"The others carry their periods: weigh by period (fold --period), or lower -F.\n",
			relay->thinned, relay->thinned * scale);
	}
	if (relay->shortened) {
		fprintf(stderr,
			"Cut %" PRIu64 " stack dumps (%.1f%%) to 8 KB, as they came faster than perf unwinds.\n"
			"Sample less often (-c).\n",
			relay->shortened, relay->shortened * scale);
	}
}
