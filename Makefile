# SPDX-License-Identifier: GPL-2.0
#
# Lays tools/ and patches/ over Linux 7.3 in build/, and builds perf there.
# docs/contributing.md describes the targets.

# A Linux 7.3 tree, tarball or URL. The default is Debian's linux-source-7.3.
LINUX ?=
JOBS ?= $(shell nproc)

BUILD := $(CURDIR)/build
TREE := $(BUILD)/linux

# Leave out what only slows the edit loop down.
FEATURES := LIBUNWIND=1 NO_JEVENTS=1 NO_LIBBPF=1 NO_LIBLLVM=1 NO_SHELLCHECK=1 NO_RUST=1 \
	    NO_JVMTI=1 BUILD_BPF_SKEL=0
ifneq ($(wildcard /usr/bin/python3-config),)
FEATURES += PYTHON=/usr/bin/python3
else
FEATURES += NO_LIBPYTHON=1
endif

# $(call perf-make,source tree,output directory): perf's own make, through ccache if present.
# GIT_DIR keeps the work tree's commit, which changes with every patch, out of the version.
perf-make = mkdir -p $(2) && env -u MAKEFLAGS PATH="/usr/lib/ccache:$$PATH" \
	    CCACHE_BASEDIR=$(CURDIR) CCACHE_NOHASHDIR=1 GIT_DIR=/nonexistent \
	    make -s -j$(JOBS) -C $(1)/tools/perf -f Makefile.perf O=$(2)

.NOTPARALLEL:
.PHONY: all base libraries tree stock patches clean distclean

all: libraries tree
	@echo '  BUILD   build/perf'
	@$(call perf-make,$(TREE),$(BUILD)/obj) $(FEATURES) $(BUILD)/obj/perf $(BUILD)/obj/perf-archive
	@ln -sfn obj/perf $(BUILD)/perf

libraries:
	@scripts/setup.sh --verify

base:
	@scripts/base.sh $(TREE) '$(LINUX)'

tree: base
	@scripts/patches.py apply

stock: libraries base
	@echo '  BUILD   build/stock/perf'
	@test -d $(BUILD)/stock/linux || git -C $(TREE) worktree add -qf --detach $(BUILD)/stock/linux base
	@$(call perf-make,$(BUILD)/stock/linux,$(BUILD)/stock) $(FEATURES) $(BUILD)/stock/perf

patches: base
	@scripts/patches.py export

clean:
	rm -rf $(BUILD)/obj $(BUILD)/perf $(BUILD)/stock

distclean:
	rm -rf $(BUILD)
