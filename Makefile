# SPDX-License-Identifier: GPL-2.0
#
# Lays tools/ and patches/ over Linux 7.3 in build/, and builds perf there.
# docs/contributing.md describes the targets.

# A Linux 7.3 tree, tarball or URL. The default is Debian's linux-source-7.3.
LINUX ?=
export JOBS ?= $(shell nproc)

BUILD := $(CURDIR)/build
TREE := $(BUILD)/linux

# Leave out what only slows the edit loop down.
FEATURES := LIBUNWIND=1 NO_JEVENTS=1 NO_LIBBPF=1 NO_LIBLLVM=1 NO_SHELLCHECK=1 NO_RUST=1 \
	    NO_JVMTI=1 BUILD_BPF_SKEL=0 NO_LIBNUMA=1 NO_BABELTRACE2=1 NO_CAPSTONE=1 \
	    NO_LIBPFM4=1 NO_SDT=1 $(if $(wildcard /usr/include/elfutils/debuginfod.h),,NO_LIBDEBUGINFOD=1)
ifneq ($(wildcard /usr/bin/python3-config),)
FEATURES += PYTHON=/usr/bin/python3
else
FEATURES += NO_LIBPYTHON=1
endif

# perf looks for its helpers beside itself. The vdso of 32-bit processes takes a 32-bit helper.
PROGRAMS := perf perf-archive \
	    $(and $(wildcard /usr/lib32/crt1.o),$(wildcard /usr/lib/gcc/*/*/32/libgcc.a),perf-read-vdso32)

.NOTPARALLEL:
.PHONY: all base libraries tree stock patches check lint series clean distclean

all: libraries tree
	@scripts/build.sh $(TREE) $(BUILD)/obj $(FEATURES) $(addprefix $(BUILD)/obj/,$(PROGRAMS))
	@ln -sf $(addprefix obj/,$(PROGRAMS)) $(BUILD)/

libraries:
	@scripts/setup.sh --verify

base:
	@scripts/base.sh $(TREE) '$(LINUX)'

tree: base
	@scripts/patches.py apply

stock: libraries base
	@test -d $(BUILD)/stock/linux || git -C $(TREE) worktree add -qf --detach $(BUILD)/stock/linux base
	@scripts/build.sh $(BUILD)/stock/linux $(BUILD)/stock $(FEATURES) \
		$(addprefix $(BUILD)/stock/,$(PROGRAMS))

patches: base
	@scripts/patches.py export

# The set-up comes first, so that the build sees what it installs.
setup-%:
	@scripts/setup.sh build $*

check: setup-check all
	@scripts/check.py $(BUILD)/perf $(TESTS)

lint: setup-lint all
	@scripts/lint.sh $(LINTERS)

series: tree
	@scripts/series.py $(BUILD)/series

clean:
	rm -rf $(filter-out $(TREE),$(wildcard $(BUILD)/*))

distclean:
	rm -rf $(BUILD)
