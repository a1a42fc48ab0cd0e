/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_SUMMARY_H
#define __PERF_STITCH_SUMMARY_H

struct callchain_convert_stats;
struct stitch_relay_stats;

/* What perf stitch says while it works and when it is done, on stderr, unless quiet. */
void stitch__show_progress(void);
void stitch__print_summary(const struct callchain_convert_stats *stats, const char *output,
			   unsigned int nr_files);

/* What a live recording lacks. This is said even when quiet. */
void stitch__print_losses(const struct callchain_convert_stats *stats,
			  const struct stitch_relay_stats *relay);

#endif /* __PERF_STITCH_SUMMARY_H */
