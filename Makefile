# SPDX-License-Identifier: GPL-2.0
#
# Lays tools/ and patches/ over Linux 7.3 in build/, and builds perf there.
# docs/contributing.md describes the targets.

# A Linux 7.3 tree, tarball or URL. The default is Debian's linux-source-7.3.
LINUX ?=
FUZZ_SECONDS ?= 20
SUITES ?= bookworm trixie
PREFIX ?= /usr/local
export JOBS ?= $(shell nproc)

BUILD := $(CURDIR)/build
TREE := $(BUILD)/linux

# The variables below look at the machine when a recipe runs, which is after its set-up.
# $(wildcard) would answer from make's memory of the directory.
exists = $(shell ls -d $(1) 2>/dev/null)
PYTHON_FEATURE = $(if $(call exists,/usr/bin/python3-config),PYTHON=/usr/bin/python3,NO_LIBPYTHON=1)

# Leave out what only slows the edit loop down.
CORE_FEATURES = LIBUNWIND=1 NO_JEVENTS=1 NO_LIBLLVM=1 NO_SHELLCHECK=1 NO_RUST=1 NO_JVMTI=1 \
		NO_LIBNUMA=1 NO_BABELTRACE2=1 NO_CAPSTONE=1 NO_LIBPFM4=1 NO_SDT=1 \
		$(if $(filter 0,$(BPF)),NO_LIBBPF=1)
FEATURES = $(CORE_FEATURES) $(PYTHON_FEATURE)

# What is installed has every feature whose libraries are present, and outlives new compilers.
RELEASE_FEATURES = LIBUNWIND=1 NO_SHELLCHECK=1 NO_RUST=1 WERROR=0 $(PYTHON_FEATURE)

# For builds that only have to show that the code compiles and links.
QUICK_FEATURES = $(CORE_FEATURES) NO_LIBPYTHON=1 DEBUG=1 EXTRA_CFLAGS=-g0

# ASan turns perf's reference-count checking on. The coverage hooks cost nothing without a fuzzer.
SANITIZERS := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=alignment
SANITIZED_FEATURES = $(CORE_FEATURES) NO_LIBPYTHON=1 NO_LIBBPF=1 DEBUG=1 WERROR=0 CC=clang \
		     CXX=clang++ EXTRA_CFLAGS='-gline-tables-only $(SANITIZERS)'

# perf looks for its helpers beside itself. The vdso of 32-bit processes takes a 32-bit helper.
GCC_LIB = $(dir $(shell gcc -print-libgcc-file-name))
PROGRAMS = perf perf-archive \
	   $(and $(call exists,/usr/lib32/crt1.o),$(call exists,$(GCC_LIB)32/libgcc.a),perf-read-vdso32)

.NOTPARALLEL:
.PHONY: all base libraries bpf-tools tree stock patches demo bench check lint series \
	check-series check-vm check-debian matrix man install deb sanitized sanitize fuzz clean \
	distclean

# This perf is not installed, so it finds its Python scripts in the tree.
all: libraries bpf-tools tree
	@scripts/build.sh $(TREE) $(BUILD)/obj $(FEATURES) perfexecdir=$(TREE)/tools/perf \
		$(addprefix $(BUILD)/obj/,$(PROGRAMS))
	@ln -sf $(addprefix obj/,$(PROGRAMS)) $(BUILD)/

libraries:
	@scripts/setup.sh --verify

# perf builds without these too, and then takes stack dumps. BPF=0 asks for that.
bpf-tools:
ifneq ($(BPF),0)
	@command -v clang >/dev/null && pkg-config --exists openssl || \
		scripts/setup.sh --if-allowed bpf || \
		echo "Building without the BPF walker. For it, run 'make setup-bpf clean all'."
endif

base:
	@scripts/base.sh $(TREE) '$(LINUX)'

tree: base
	@scripts/patches.py apply

stock: libraries bpf-tools base
	@test -d $(BUILD)/stock/linux || git -C $(TREE) worktree add -qf --detach $(BUILD)/stock/linux base
	@scripts/build.sh $(BUILD)/stock/linux $(BUILD)/stock $(FEATURES) \
		$(addprefix $(BUILD)/stock/,$(PROGRAMS))

patches: base
	@scripts/patches.py export

# The set-up comes first, so that the build sees what it installs.
setup-%:
	@scripts/setup.sh build
	@scripts/setup.sh $*

demo: setup-demo all
	@scripts/demo.sh

bench: setup-bench all stock
	@bench/run.py $(PARTS)

check: setup-check all
	@scripts/check.py $(BUILD)/perf $(TESTS)

check-vm: setup-check setup-vm all
	@scripts/check-vm.sh $(KERNELS)

check-debian: setup-debian
	@for suite in $(SUITES); do scripts/check-debian.sh $$suite || exit; done

lint: setup-lint all
	@scripts/lint.sh $(LINTERS)

sanitized: setup-sanitize libraries tree
	@scripts/build.sh $(TREE) $(BUILD)/sanitized $(SANITIZED_FEATURES) $(BUILD)/sanitized/perf

sanitize: sanitized
	@scripts/check.py --own-c $(BUILD)/sanitized/perf $(TESTS)

fuzz: sanitized
	@scripts/fuzz.sh $(FUZZ_SECONDS) $(FUZZERS)

series: tree
	@scripts/series.py $(BUILD)/series

check-series: setup-check libraries bpf-tools series
	@POSTINGS='$(POSTINGS)' EACH='$(EACH)' scripts/check-series.sh $(QUICK_FEATURES)

matrix: setup-check libraries tree
	@scripts/matrix.sh $(QUICK_FEATURES)

man: setup-man tree
	@mkdir -p $(BUILD)/man
	@PATH=/usr/bin:$$PATH $(MAKE) -s -j$(JOBS) -C $(TREE)/tools/perf/Documentation \
		OUTPUT=$(BUILD)/man/ man
	@scripts/check-man.py $(BUILD)/man

install: setup-man libraries bpf-tools tree
	@scripts/install.sh '$(PREFIX)' '$(DESTDIR)' $(RELEASE_FEATURES)

deb: setup-man setup-deb
	@rm -rf debian/.debhelper debian/*.debhelper.log debian/debhelper-build-stamp
	@DEB_RULES_REQUIRES_ROOT=no debian/rules binary
	@lintian --fail-on error $(BUILD)/perf-stitch_*.deb

clean:
	rm -rf $(filter-out $(TREE),$(wildcard $(BUILD)/*))

distclean:
	rm -rf $(BUILD)
