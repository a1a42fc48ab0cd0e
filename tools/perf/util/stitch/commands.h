/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_COMMANDS_H
#define __PERF_STITCH_COMMANDS_H

/* The subcommands of perf stitch that read recordings. */
int cmd_stitch_stat(int argc, const char **argv);
int cmd_stitch_fold(int argc, const char **argv);
int cmd_stitch_flame(int argc, const char **argv);
int cmd_stitch_diff(int argc, const char **argv);
int cmd_stitch_pprof(int argc, const char **argv);

#endif /* __PERF_STITCH_COMMANDS_H */
