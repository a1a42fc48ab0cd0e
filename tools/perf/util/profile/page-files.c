// SPDX-License-Identifier: GPL-2.0
#include "profile/page-files.h"

#define INCLUDE(file)	".incbin \"util/profile/page/" file "\"\n"

#define DEFINE_STRING(name, contents) \
	asm(".pushsection .rodata\n.globl " #name "\n" #name ":\n" contents ".byte 0\n.popsection")

DEFINE_STRING(page_style, INCLUDE("page.css"));
DEFINE_STRING(page_body, INCLUDE("page.html"));
DEFINE_STRING(page_script,
	      INCLUDE("tree.js") INCLUDE("words.js") INCLUDE("graph.js") INCLUDE("page.js"));
