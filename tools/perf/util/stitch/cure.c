// SPDX-License-Identifier: GPL-2.0
/* What to do about stacks that are cut, and about frames that have no name. */
#include "stitch/cure.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#ifdef HAVE_LIBELF_SUPPORT
#include <gelf.h>
#endif

#include "binaries/identity.h"
#include "dso.h"
#include "dso-image.h"
#include "env.h"
#include "jit/generated.h"
#include "stitch/runtime.h"
#include "symbol_conf.h"
#include "vdso.h"

/* In bytes: the .eh_frame that the start files and the PLT give any program, at most. */
#define STARTUP_TABLES_MAX	160
/* Compiled code has a tenth or more of its size in tables; assembly alone, far less. */
#define TEXT_PER_TABLE_MAX	100

#define FIND_FILES	"Point --symfs at the recorded files, or bring them here with 'perf archive'."
#define KEEP_FILES	"'perf stitch record' keeps those of containers and of replaced programs."
#define NAME_FUNCTIONS	"Failing that, --name-functions tells its functions apart."
#define STRIPPED	"That file is stripped: install its debug package, or record a build " \
			"that has symbols."
#define STRIPPED_SERVER	"That file is stripped: install its debug package, set " \
			"DEBUGINFOD_URLS, or record a build that has symbols."

/* Does an argument of the recording's command line hold @text? */
static bool was_given(const struct cure_context *context, const char *text)
{
	const struct perf_env *env = context->env;

	for (int i = 1; text && env && i < env->nr_cmdline; i++) {
		if (strstr(env->cmdline_argv[i], text))
			return true;
	}
	return false;
}

/* Has 'perf stitch record' been told to leave the build ID cache alone? */
static bool kept_no_files(const struct cure_context *context)
{
	const struct perf_env *env = context->env;

	for (int i = 1; env && i < env->nr_cmdline; i++) {
		const char *arg = env->cmdline_argv[i];

		if (!strcmp(arg, "--"))
			break;
		if (!strcmp(arg, "-N") || !strcmp(arg, "--no-buildid-cache") ||
		    !strcmp(arg, "-B") || !strcmp(arg, "--no-buildid"))
			return true;
	}
	return false;
}

static bool by_stitch_record(const struct cure_context *context)
{
	const struct perf_env *env = context->env;

	return env && env->nr_cmdline > 1 && !strcmp(env->cmdline_argv[1], "stitch record");
}

#ifdef HAVE_LIBELF_SUPPORT
static u64 dso__section_size(struct dso *dso, const char *name)
{
	const struct dso_image *image = dso ? dso__image(dso) : NULL;
	GElf_Shdr shdr;

	return image && gelf_getshdr(dso_image__section(image, name), &shdr) ? shdr.sh_size : 0;
}

/* A debug file has the symbol table that its binary was stripped of. */
static bool dso__is_stripped(struct dso *dso)
{
	struct dso_image *debug;

	if (dso__section_size(dso, ".symtab"))
		return false;

	debug = dso__debug_image(dso, ".symtab");
	dso_image__delete(debug);
	return !debug;
}
#else
static u64 dso__section_size(struct dso *dso __maybe_unused, const char *name __maybe_unused)
{
	return 0;
}

static bool dso__is_stripped(struct dso *dso __maybe_unused)
{
	return false;
}
#endif

static bool dso__is_go(struct dso *dso)
{
	return dso__section_size(dso, ".go.buildinfo");
}

/* Advice on compiler flags is of no use for such code. */
static bool dso__takes_cflags(struct dso *dso)
{
	return !dso__is_generated(dso) && !dso__is_vdso(dso) && !dso__is_go(dso);
}

/* Was the compiler told to write unwind tables for this file's code? */
static bool dso__has_eh_frame(struct dso *dso)
{
	u64 tables = dso__section_size(dso, ".eh_frame");

	return tables > STARTUP_TABLES_MAX &&
	       tables >= dso__section_size(dso, ".text") / TEXT_PER_TABLE_MAX;
}

static const char *no_tables_cure(struct dso *dso)
{
#ifndef HAVE_LIBDW_SUPPORT
	return "Use a perf that was built with libdw, which reads tables and code.";
#endif
	if (!dso__takes_cflags(dso))
		return "None, as that code is the runtime's or the kernel's own.";

	/* Only a file that was compiled without .eh_frame may have had a .debug_frame. */
	if (dso__is_stripped(dso) && !dso__has_eh_frame(dso))
		return "Install that file's debug package before the recording is stitched, "
		       "or build it with -fasynchronous-unwind-tables.";

	return "Give that code a table: by .cfi directives in assembly, "
	       "or else by -fasynchronous-unwind-tables.";
}

static const char *generated_cure(const struct cure_context *context, const struct runtime *runtime)
{
	if (runtime->frames.cure && !was_given(context, runtime->frames.flag) &&
	    !context->through_generated)
		return runtime->frames.cure;

	return "None, as the runtime keeps no frame in a few places, such as its stubs.";
}

static const char *full_dump_cure(const struct cure_context *context)
{
	if (by_stitch_record(context))
		return "Ask for the largest dumps: --call-graph dwarf,65528.";
	if (context->unjoined)
		return "Try --stitch, or record with 'perf stitch record'.";
	return "Record with 'perf stitch record', which takes dumps of up to 64 KB.";
}

/* Beside each dump, 'perf stitch record' takes the kernel's chain of frame pointers. */
static const char *frame_pointer_cure(const struct cure_context *context, struct dso *dso)
{
	bool rebuild = dso__takes_cflags(dso) && !context->frame_pointers;

	if (by_stitch_record(context))
		return rebuild ? "Build with frame pointers (-fno-omit-frame-pointer), "
				 "which lead on for up to 127 frames." :
				 "None, as frame pointers lead no further there either.";
	if (rebuild)
		return "Build with frame pointers (-fno-omit-frame-pointer), and record with "
		       "'perf stitch record', which follows up to 127 of them.";
	if (!dso__takes_cflags(dso))
		return "Record with 'perf stitch record', which also follows frame pointers.";

	/* The frames so far keep them, and nothing is known of those beyond. */
	return "Record with 'perf stitch record', which also follows frame pointers. "
	       "The outer callers must keep them too.";
}

static const char *untouched_cure(const struct cure_context *context, struct dso *dso)
{
	if (!by_stitch_record(context))
		return "Record with 'perf stitch record', which has the kernel map those pages.";

	/* It was not allowed to read the process, or that had ended by then. */
	if (!dso__takes_cflags(dso))
		return frame_pointer_cure(context, dso);
	return "Build that code with -fstack-clash-protection, which touches every page.";
}

/* The sample has the kernel's chain, the CPU's calls or just an IP, and no dump. */
static const char *no_dump_cure(const struct cure_context *context)
{
	if (context->unwound)
		return "None, as the kernel could copy none of the stack for these samples.";
	if (by_stitch_record(context))
		return "Leave the choice of call graph to 'perf stitch record', "
		       "which then takes stack dumps.";
	return "Record with 'perf stitch record', which takes stack dumps.";
}

static const char *missing_file_cure(const struct cure_context *context, struct dso *dso)
{
	if (by_stitch_record(context))
		return "Record as root, or while that file is in place and can be read.";
	if (dso__image(dso))
		return "That file is here now: stitch the original recording again.";
	return FIND_FILES " A stitched file must then be made again. " KEEP_FILES;
}

const char *cure__for_cut(const struct cure_context *context, enum stack_cause cause,
			  struct dso *dso, const struct runtime *runtime)
{
	switch (cause) {
	case STACK_CAUSE_NO_CALLCHAIN:
	case STACK_CAUSE_CHAIN_LIMIT:
	case STACK_CAUSE_BRANCH_LIMIT:
		return no_dump_cure(context);
	case STACK_CAUSE_NO_FRAME_POINTER:
		/* A dump does not show the frames of generated code either. */
		if (!context->unwound && dso__is_generated(dso) && runtime->frames.cure &&
		    !was_given(context, runtime->frames.flag))
			return runtime->frames.cure;
		return no_dump_cure(context);
	case STACK_CAUSE_NO_USER_STACK:
		return "None, as a process has no stack of its own during exec and exit.";
	case STACK_CAUSE_UNMAPPED:
		return context->lost ? "The mapping may be among the lost records: lose none." :
				       "None, as the recording does not say what code was there.";
	case STACK_CAUSE_SHORT_DUMP:
		/* The file does not say why, and either of the two may have been tried. */
		return "Deep stacks need the largest dumps (--call-graph dwarf,65528), "
		       "and large frames need -fstack-clash-protection.";
	case STACK_CAUSE_FULL_DUMP:
		return full_dump_cure(context);
	case STACK_CAUSE_LARGEST_DUMP:
		return context->unjoined ? "Try --stitch." : frame_pointer_cure(context, dso);
	case STACK_CAUSE_TOO_DEEP:
		return context->unjoined ? "Try --stitch." :
		       "None, as no sample shows the outer callers for sure. The inner are right.";
	case STACK_CAUSE_UNTOUCHED_PAGE:
		return untouched_cure(context, dso);
	case STACK_CAUSE_ABSENT_PAGE:
		return "None, as the stack was growing just then, or was swapped out.";
	case STACK_CAUSE_MISSING_FILE:
		return missing_file_cure(context, dso);
	case STACK_CAUSE_GENERATED_CODE:
		return generated_cure(context, runtime);
	case STACK_CAUSE_NO_TABLES:
		return no_tables_cure(dso);
	case STACK_CAUSE_BAD_FRAME:
		return dso__takes_cflags(dso) ?
		       "If that is assembly, make its .cfi directives describe its frame." :
		       "None, as that code is the runtime's or the kernel's own.";
	case STACK_CAUSE_SKID:
		return "None, as the function had returned by then. The IP is right.";
	case STACK_CAUSE_OTHER_STACK:
		return frame_pointer_cure(context, dso);
	case STACK_CAUSE_READER_LIMIT:
		return "Try --stitch, or a higher --max-stack.";
	case STACK_CAUSE_UNREAD_WAIT:
		return context->has_kernel ?
		       "None, as those threads had yet to run or to be seen, or perf was behind." :
		       "Record as root, for whom the kernel takes a stack at each switch.";
	case STACK_CAUSE_UNSAMPLED:
		return context->has_kernel ?
		       "Sample more often (-F), as threads ran only briefly." :
		       "Record as root and without :u, so that the kernel is sampled too.";
	case STACK_CAUSE_STITCH_LIMIT:
	case STACK_CAUSE_MAX:
	default:
		return "None is needed, as only the outermost callers are lost.";
	}
}

static const char *kernel_names_cure(struct dso *dso)
{
	if (dso__has_symbols(dso))
		return "None, as the kernel lists no symbol at those addresses.";
	if (symbol_conf.kallsyms_name || symbol_conf.vmlinux_name)
		return "The file that was given has no symbols of this kernel: copy "
		       "/proc/kallsyms as root, on the machine that recorded.";
	return "Give --kallsyms a copy of /proc/kallsyms, made as root on the machine that "
	       "recorded, or give -k its vmlinux.";
}

static const char *missing_names_cure(const struct cure_context *context)
{
	if (!by_stitch_record(context))
		return FIND_FILES " " KEEP_FILES;
	if (kept_no_files(context))
		return "Record without -N, so that the files are kept, or point --symfs at them.";
	return FIND_FILES;
}

static bool debuginfod_is_untried(struct dso *dso __maybe_unused)
{
#ifdef HAVE_DEBUGINFOD_SUPPORT
	const char *servers = getenv("DEBUGINFOD_URLS");

	return !(servers && *servers) && dso__has_build_id(dso) &&
	       !build_id__is_made_up(dso__bid(dso));
#else
	return false;
#endif
}

static const char *stripped_cure(struct dso *dso)
{
	bool server = debuginfod_is_untried(dso);

	/* --name-functions needs an unwind entry for each function. */
	if (symbol_conf.name_functions || !dso__has_eh_frame(dso))
		return server ? STRIPPED_SERVER : STRIPPED;
	return server ? STRIPPED_SERVER " " NAME_FUNCTIONS : STRIPPED " " NAME_FUNCTIONS;
}

static const char *generated_names_cure(const struct cure_context *context, struct dso *dso,
					const struct runtime *runtime)
{
	if (dso__has_symbols(dso)) {
		if (runtime->gaps.cure && !was_given(context, runtime->gaps.flag))
			return runtime->gaps.cure;
		return "None, as the runtime's list of names leaves that code out.";
	}
	if (was_given(context, runtime->names.flag))
		return "The runtime was told to write its names, but they are not here: "
		       "put its /tmp/perf-PID.map in place.";
	return runtime->names.cure;
}

const char *cure__for_unnamed(const struct cure_context *context, struct dso *dso,
			      const struct runtime *runtime)
{
	if (!dso)
		return cure__for_cut(context, STACK_CAUSE_UNMAPPED, dso, runtime);
	if (dso__kernel(dso))
		return kernel_names_cure(dso);
	if (dso__is_generated(dso))
		return generated_names_cure(context, dso, runtime);
	if (dso__is_vdso(dso))
		return "None, as the vdso names only the functions that it exports.";
	if (!dso__image(dso))
		return missing_names_cure(context);
	if (!dso__is_stripped(dso))
		return "None, as that file's symbols leave this code out.";
	return stripped_cure(dso);
}

const char *cure__for_false_frames(const struct cure_context *context)
{
	if (context->unwound || by_stitch_record(context))
		return no_dump_cure(context);
	return "Code without frame pointers leaves such false frames. "
	       "Record with 'perf stitch record', which takes stack dumps.";
}

const char *cure__for_lost(void)
{
	return "Sample less often (-F, -c), or enlarge the ring buffers (-m).";
}
