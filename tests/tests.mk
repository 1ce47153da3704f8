# Tests, benchmarks, the demo and lint. Included by the Makefile.

programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)))
UNIT_TESTS := $(call programs,tests/unit/*.c)
TEST_TOOLS := $(call programs,tests/tools/*.c)
FUZZERS := $(call programs,tests/fuzz/*.c)
HOST_BENCHES := $(filter-out %/opbench,$(call programs,tests/bench/*.c))
SUPPORT_OBJECTS := $(call objects,$(wildcard tests/support/*.c))
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# A fortified call would hide its fault from the sanitizers.
SANITIZED := BUILD=$(BUILD)/sanitized HARDENING= CFLAGS='-O1 -g $(SANITIZE)' COVERAGE=-fsanitize=fuzzer-no-link

.PHONY: unit-tests sanitized-unit-tests test-unit fuzzers fuzz system-tests test soak screens cost-bench bench demo picture lint

$(BUILD)/obj/tests/%.o: C_OPTIONS += -iquote tests

$(UNIT_TESTS) $(TEST_TOOLS) $(HOST_BENCHES): $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT_OBJECTS) \
		$(BUILD)/libgateway.a $(BUILD)/libreins.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka -lssl

# These feed records to the daemon's own code, and have a main() of their own.
$(BUILD)/libdaemon.a: $(call objects,$(filter-out %/main.c,$(DAEMON_SOURCES)))
	rm -f $@ && $(AR) rcs $@ $^

RECORDER_PROGRAMS := $(addprefix $(BUILD)/tests/,bench/journal unit/recorder)
DAEMON_FUZZERS := $(addprefix $(BUILD)/tests/fuzz/,ring ruling)
$(RECORDER_PROGRAMS) $(DAEMON_FUZZERS): $(BUILD)/libdaemon.a
$(DAEMON_FUZZERS): private LDLIBS := $(BUILD)/libreins.a $(LDLIBS)
$(RECORDER_PROGRAMS): private LDLIBS := -Wl,--wrap=ring_open $(BUILD)/libreins.a $(LDLIBS)

$(BUILD)/tests/unit/gateway_scrub: private LDLIBS += -lcurl
$(BUILD)/tests/unit/own_roots: $(call objects,$(patsubst %,userspace/cli/%.c,own_roots capture user))
$(BUILD)/tests/unit/own_roots: private LDLIBS := $(BUILD)/libreins.a $(LDLIBS)

unit-tests: $(UNIT_TESTS) $(BUILD)/reins $(BUILD)/tests/tools/exporter $(BUILD)/tests/tools/gateway

sanitized-unit-tests:
	$(MAKE) $(SANITIZED) unit-tests fuzzers

# The fuzzers share the sanitized objects. Only those that read a client's or a server's bytes
# report their coverage, so that the other tests stay fast.
FUZZED_SOURCES := $(GATEWAY_SOURCES) $(wildcard tests/fuzz/*.c userspace/replay/*.c userspace/aws/*.c userspace/sql/*.c \
	$(patsubst %,userspace/policy/%.c,http_request fields* media overrides params spelling url_path)) \
	$(patsubst %,userspace/journal/%.c,mask catalog checkpoint cursor decoder inspection recovery segment standing) \
	userspace/kernel/ring.c userspace/daemon/repeats.c userspace/daemon/translate.c \
	$(patsubst %,userspace/undo/%.c,envelope listing object packfile timeline)
$(call objects,$(FUZZED_SOURCES)) $(LLHTTP_OBJECTS): CPPFLAGS += $(COVERAGE)

# What reads patterns, lists and a user's policies; the automata's inner loops are left out.
$(call objects,$(patsubst %,userspace/policy/%.c,pattern tokens target host_pattern host_table network lines list_file \
	resolver rule request_rule query_rule aws_rule credential conditions taken guard compile compile_rule)): CPPFLAGS += $(COVERAGE)

# What reads people's files, an agent's calls to its hook, and what a process says of itself.
$(call objects,$(wildcard userspace/settings/*.c userspace/policy/*_reader.c) \
	$(patsubst %,userspace/policy/%.c,approver aws_ini aws_profile command document layer pasted program quantity rate \
		repository rule_keys) \
	$(patsubst %,userspace/%.c,base/mounts cli/hook_formats cli/hook_settings export/header export/torn journal/held \
		kernel/task query/filter query/period trust/reading trust/roots)): CPPFLAGS += $(COVERAGE)

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT_OBJECTS) $(BUILD)/libgateway.a $(BUILD)/libreins.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -Wl,--wrap=arc4random_buf -o $@ $^ $(LDLIBS) -lcmocka -lcurl

$(BUILD)/tests/fuzz/control: $(call objects,userspace/daemon/haste.c)
$(BUILD)/tests/fuzz/hook: $(call objects,userspace/cli/hook_formats.c userspace/cli/hook_settings.c)
$(BUILD)/tests/fuzz/hook: private LDLIBS := $(BUILD)/libreins.a $(LDLIBS)

# See tests/support/fuzz_root.h.
ROOTED_CALLS := open access stat lstat opendir realpath file_read_regular
$(addprefix $(BUILD)/tests/fuzz/,aws_profile git_files policy process tool_settings): \
	private LDLIBS += $(ROOTED_CALLS:%=-Wl,--wrap=%)
$(BUILD)/tests/fuzz/tool_settings: private LDLIBS += -Wl,--wrap=say

fuzzers: $(FUZZERS)

FUZZ_SECONDS ?= 120
fuzz:
	@scripts/need test
	@$(MAKE) -s $(IN_PARALLEL) $(SANITIZED) fuzzers
	@set -e; for name in $(or $(ONLY),$(notdir $(FUZZERS))); do \
		tests/fuzz/run $(BUILD) $$name -max_total_time=$(FUZZ_SECONDS); done

test-unit: unit-tests sanitized-unit-tests
	set -e; for t in $(UNIT_TESTS) $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/sanitized/%); do $$t; done

# Static programs start fastest in the guest, and open no file that a test did not ask for.
PROBE_SOURCES := $(wildcard tests/probe/*.c)
STATIC_PROGRAMS := $(addprefix $(BUILD)/tests/,probe/probe probe/probe32 bench/opbench receiver/receiver)

$(BUILD)/tests/probe/probe: $(PROBE_SOURCES) tests/probe/probe.h bpf/origin.h
$(BUILD)/tests/probe/probe: STATIC_OPTIONS := -DWITH_URING -luring
$(BUILD)/tests/probe/probe32: $(filter-out %/uring.c,$(PROBE_SOURCES)) tests/probe/probe.h
$(BUILD)/tests/probe/probe32: STATIC_OPTIONS := -m32 -D_FILE_OFFSET_BITS=64
$(BUILD)/tests/bench/opbench: tests/bench/opbench.c
$(BUILD)/tests/receiver/receiver: tests/receiver/receiver.c
$(STATIC_PROGRAMS):
	@mkdir -p $(@D)
	$(CC) $(C_OPTIONS) -O2 -static -o $@ $(filter %.c,$^) $(STATIC_OPTIONS)

$(call programs,tests/harness/*.c): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,$(CLI_SOURCES)) $(BUILD)/libreins.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=main -o $@ $^ $(CLI_LDLIBS)

# Daemons with other BPF programs. Only bpf/action.c differs, and the object that embeds it.
# Depending on the ordinary objects brings in their headers.
VARIANTS := $(BUILD)/tests/variants
$(VARIANTS)/upgrade/action.o: BPF_EXTRA := -DREINS_BUILD_TAG=2
$(VARIANTS)/unverifiable/action.o: BPF_EXTRA := -DREINS_UNVERIFIABLE

$(VARIANTS)/%/action.o: bpf/action.c $(BUILD)/bpf/action.o
	@mkdir -p $(@D)
	$(CLANG) $(BPF_OPTIONS) $(BPF_EXTRA) -c -o $@ $<

$(VARIANTS)/%/reins.skel.h: $(VARIANTS)/%/action.o \
		$(filter-out %/action.o,$(BPF_SOURCES:bpf/%.c=$(BUILD)/bpf/%.o))
	$(BPFTOOL) gen object $(@D)/reins.bpf.o $^
	$(BPFTOOL) gen skeleton $(@D)/reins.bpf.o name reins_bpf >$@

$(VARIANTS)/%/programs.o: userspace/kernel/programs.c $(VARIANTS)/%/reins.skel.h \
		$(BUILD)/obj/userspace/kernel/programs.o
	$(CC) -iquote $(@D) $(C_OPTIONS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(VARIANTS)/%/reinsd: $(VARIANTS)/%/programs.o $(call objects,$(DAEMON_SOURCES)) $(BUILD)/libreins.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(VARIANTS)/%/reins-gateway: $(BUILD)/reins-gateway
	install -D $< $@

# A daemon for which most maps have another layout, made from an edited copy of bpf/. It is
# unoptimised and has no gateway, which keeps its build short.
RELAID := $(VARIANTS)/layouts
RELAID_SOURCES := $(DAEMON_SOURCES) $(wildcard userspace/kernel/*.c) tests/variants/interrupt.c

$(RELAID)/bpf/edited: tests/variants/layouts.sed $(wildcard bpf/*)
	rm -rf $(@D) && mkdir -p $(@D) && cp bpf/* $(@D)
	sed -E -i -f $< $(@D)/*
	touch $@

$(RELAID)/bpf/%.o: $(RELAID)/bpf/edited
	$(CLANG) $(BPF_OPTIONS) -c -o $@ $(@:.o=.c)

$(RELAID)/reins.skel.h: $(BPF_SOURCES:%.c=$(RELAID)/%.o)
	$(BPFTOOL) gen object $(@D)/reins.bpf.o $^
	$(BPFTOOL) gen skeleton $(@D)/reins.bpf.o name reins_bpf >$@

$(RELAID)/obj/userspace/kernel/programs.o: $(RELAID)/reins.skel.h
$(RELAID)/obj/%.o: %.c $(BUILD)/obj/%.o $(RELAID)/bpf/edited
	@mkdir -p $(@D)
	$(CC) -iquote $(RELAID) -iquote $(RELAID)/bpf $(C_OPTIONS) -fPIE -c -o $@ $<

$(RELAID)/reinsd: $(RELAID_SOURCES:%.c=$(RELAID)/obj/%.o) $(BUILD)/libreins.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=renameat2 -o $@ $^ $(LDLIBS)

system-tests: $(RELAID)/reinsd binaries $(TEST_TOOLS) $(VARIANTS)/upgrade/reinsd $(VARIANTS)/upgrade/reins-gateway \
	$(VARIANTS)/unverifiable/reinsd \
	$(addprefix $(BUILD)/tests/,probe/probe probe/probe32 harness/reloads harness/approvals receiver/receiver)

test:
	@scripts/need test
	@$(MAKE) -s $(IN_PARALLEL) unit-tests sanitized-unit-tests system-tests package
	@tests/run $(BUILD) '$(value ONLY)' $(KERNELS)

KILLS ?= 100
SEED ?= 1
soak:
	@scripts/need test
	@$(MAKE) -s $(IN_PARALLEL) system-tests
	@set -e; for kernel in $(or $(KERNELS),6.12); do \
		tests/guest -k $$kernel -t 0 -a 'norandmaps no5lvl preempt=full' -- \
			tests/soak $(abspath $(BUILD)) $(KILLS) $(SEED); done

# Rewrites tests/screen/saved/ from what the dashboard shows now.
screens:
	@scripts/need test
	@$(MAKE) -s $(IN_PARALLEL) sanitized-unit-tests $(TEST_TOOLS)
	@rm -f tests/screen/saved/*
	@SAVE_SCREENS=1 tests/run $(BUILD) ^screen/

$(BUILD)/tests/bench/default.apparmor: tests/bench/apparmor_profile.py $(wildcard rules/*.yaml)
	@mkdir -p $(@D)
	/usr/bin/python3 $< rules/default.yaml >$@

cost-bench: binaries $(addprefix $(BUILD)/tests/,bench/compile bench/opbench bench/default.apparmor harness/attachments)

bench:
	@scripts/need bench
	@$(MAKE) -s $(IN_PARALLEL) cost-bench system-tests $(HOST_BENCHES)
	@tests/bench/run $(BUILD) '$(value ONLY)'

demo:
	@scripts/need demo
	@$(MAKE) -s $(IN_PARALLEL) binaries
	@demo/run $(BUILD) '$(ONLY)'

picture:
	@scripts/need demo picture
	@$(MAKE) -s $(IN_PARALLEL) binaries
	@demo/picture $(BUILD) docs/dashboard.svg

LINT_C := $(shell find $(wildcard bpf userspace tests tui vmlinux) -name '*.[ch]' -not -path 'tests/fixtures/*')
LINT_SHELL = $(shell grep -rlIE '^\#(!/bin/| shellcheck shell=)' $(wildcard .ci demo examples packaging scripts tests))
LINT_PYTHON = examples/approve-by-model scripts/check-links $(wildcard packaging/*.py tests/*/*.py)
TIDY_USER := $(addprefix tidy/,$(filter-out bpf/%,$(filter %.c,$(LINT_C))))
TIDY_BPF := $(addprefix tidy/,$(BPF_SOURCES))

.PHONY: lint-format lint-shell lint-python lint-docs $(TIDY_USER) $(TIDY_BPF)

lint:
	@scripts/need lint
	@$(MAKE) $(IN_PARALLEL) -k -Otarget lint-format lint-shell lint-python lint-docs $(TIDY_USER) $(TIDY_BPF)

lint-format:
	@clang-format-19 --dry-run --Werror $(LINT_C)

lint-docs:
	@scripts/check-links

lint-shell:
	@shellcheck -x $(LINT_SHELL)

lint-python:
	@flake8 --max-line-length 100 $(LINT_PYTHON)
	@mypy --strict --no-error-summary --scripts-are-modules --cache-dir $(BUILD)/mypy $(LINT_PYTHON)

# The states that the analyser explores in one function. Its own default, 225000, takes three times as long.
ANALYZER_NODES ?= 75000

$(TIDY_USER): tidy/%: | $(PROTO_SOURCES) $(BUILD)/gen/sonames.h
	@clang-tidy-19 --quiet $* -- $(C_OPTIONS) -iquote tests -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

tidy/userspace/kernel/programs.c: $(BUILD)/gen/reins.skel.h

# A hook must name the arguments before the ones that it reads.
$(TIDY_BPF): tidy/%:
	@clang-tidy-19 --quiet --checks=-misc-unused-parameters $* -- $(BPF_OPTIONS) -fno-caret-diagnostics
