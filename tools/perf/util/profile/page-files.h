/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROFILE_PAGE_FILES_H
#define __PERF_PROFILE_PAGE_FILES_H

/* The files in page/, as strings. They are built in, so that perf needs nothing installed. */
extern const char page_style[], page_body[], page_script[];

#endif /* __PERF_PROFILE_PAGE_FILES_H */
