/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_CMD_FOLD_H
#define __PERF_STITCH_CMD_FOLD_H

/* perf stitch fold. Returns 0, or a negative errno after printing the cause. */
int cmd_stitch_fold(int argc, const char **argv);

#endif /* __PERF_STITCH_CMD_FOLD_H */
