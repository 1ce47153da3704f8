# Everything that is generated goes to $(BUILD).
BUILD ?= build
CLANG ?= clang-19
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool)
ifeq ($(origin CC),default)
CC := $(CLANG)
endif
# Debian 12 has llhttp only as sources.
LLHTTP_SOURCE ?= /usr/share/llhttp
LLHTTP_INCLUDE ?= /usr/share/include/llhttp

CFLAGS ?= -O2 -g
# -fcf-protection and -mbranch-protection each exist on one architecture.
HARDENING ?= -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -fPIE -fstack-protector-strong \
	$(if $(filter x86_64,$(shell uname -m)),-fstack-clash-protection -fcf-protection,-mbranch-protection=standard)
HARDENING := $(HARDENING)
WARNINGS := -Wall -Wextra -Werror -Wstrict-prototypes -Wmissing-prototypes -Wshadow -Wformat=2
# -iquote, since bpf/limits.h must not hide the system's.
INCLUDES := -iquote userspace -iquote bpf -iquote . -I $(BUILD)/gen -isystem $(LLHTTP_INCLUDE)
C_OPTIONS := -std=gnu11 -D_GNU_SOURCE $(INCLUDES) $(WARNINGS)
BPF_OPTIONS := -std=gnu11 -target bpf -mcpu=v3 -O2 -g -ffreestanding -iquote vmlinux \
	-Wall -Wextra -Werror -Wno-unused-parameter
LDFLAGS += -pie -Wl,--as-needed,-z,relro,-z,now,-z,noexecstack
# libpg_query exports a copy of protobuf-c. It must come after -lprotobuf-c: then the linker and the
# loader both find libprotobuf-c's symbols first, that one copy serves all callers, and --as-needed
# keeps the parser out of programs that parse no SQL.
LDLIBS := -lbpf -lprotobuf-c -lyaml -ljansson -levent_core -lssl -lcrypto -lz \
	-lseccomp -lidn -lpg_query -lzstd -lisal
# Loaded when first called: curl by every program, the rest by `reins` (userspace/cli/libraries.c).
ON_DEMAND := bpf crypto curl ncursesw pg_query z zstd
CLI_LDLIBS := -lprotobuf-c -lyaml -ljansson

PROTOS := $(shell find proto -name '*.proto')
PROTO_SOURCES := $(PROTOS:proto/%.proto=$(BUILD)/gen/%.pb-c.c)
BPF_SOURCES := $(wildcard bpf/*.c)
LIBRARY_SOURCES := bpf/position.c bpf/match.c bpf/situation.c bpf/hosts.c bpf/dns.c bpf/hello.c bpf/proxy.c \
	$(wildcard $(patsubst %,userspace/%/*.c,base sql aws policy trust settings journal export query kernel client \
		undo learn replay))
CLI_SOURCES := $(wildcard userspace/cli/*.c tui/*.c)
DAEMON_SOURCES := $(wildcard userspace/daemon/*.c)
# The gateway's parts are a library of their own, for the tests.
GATEWAY_SOURCES := $(filter-out %/main.c,$(wildcard userspace/gateway/*.c userspace/gateway/*/*.c))
LLHTTP_OBJECTS := $(patsubst %,$(BUILD)/obj/llhttp/%.o,api http llhttp)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# A goal first installs what it lacks, and then has this build the rest on every core.
IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))

.PHONY: all binaries clean
.DELETE_ON_ERROR:
.SECONDARY:
# Most goals build in a make of their own, and two of those at once would write the same files.
ifeq ($(MAKELEVEL),0)
ifneq ($(word 2,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
endif

all:
	@scripts/need build
	@$(MAKE) $(IN_PARALLEL) binaries shared-files

binaries: $(BUILD)/reins $(BUILD)/reinsd $(BUILD)/reins-gateway

$(BUILD)/reins: $(call objects,$(CLI_SOURCES)) $(BUILD)/libreins.a
$(BUILD)/reins: LDLIBS := $(CLI_LDLIBS)
$(BUILD)/reinsd: $(call objects,$(DAEMON_SOURCES)) $(BUILD)/libreins.a
# The daemon is root, and must parse no agent's SQL: a call to the parser fails to link.
$(BUILD)/reinsd: LDLIBS := $(filter-out -lpg_query,$(LDLIBS))
$(BUILD)/reins-gateway: $(call objects,userspace/gateway/main.c) $(BUILD)/libgateway.a $(BUILD)/libreins.a
$(BUILD)/reins $(BUILD)/reinsd $(BUILD)/reins-gateway:
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/libreins.a: $(call objects,$(LIBRARY_SOURCES) $(PROTO_SOURCES))
$(BUILD)/libgateway.a: $(call objects,$(GATEWAY_SOURCES)) $(LLHTTP_OBJECTS)
$(BUILD)/libreins.a $(BUILD)/libgateway.a:
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/llhttp/%.o: $(LLHTTP_SOURCE)/%.c
	@mkdir -p $(@D)
	$(CC) -DLLHTTP_STRICT_MODE=1 -isystem $(LLHTTP_INCLUDE) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/%.o: %.c | $(PROTO_SOURCES) $(BUILD)/gen/sonames.h
	@mkdir -p $(@D)
	$(CC) $(C_OPTIONS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: proto/%.proto
	@mkdir -p $(BUILD)/gen
	protoc-c --proto_path=proto --c_out=$(BUILD)/gen $<

# The names that linking with them would record.
$(BUILD)/gen/sonames.h: Makefile
	@mkdir -p $(@D)
	set -e; for name in $(ON_DEMAND); do \
		$(CC) -shared -nostdlib $(LDFLAGS:-pie=) -o $@.so -Wl,--no-as-needed -l$$name; \
		objdump -p $@.so | awk -v name=$$name \
			'$$1 == "NEEDED" { print "#define SONAME_" name " \"" $$2 "\""; exit }'; \
	done >$@
	rm $@.so

$(BUILD)/bpf/%.o: bpf/%.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_OPTIONS) $(BPF_EXTRA) -MMD -MP -c -o $@ $<

$(BUILD)/bpf/reins.bpf.o: $(BPF_SOURCES:bpf/%.c=$(BUILD)/bpf/%.o)
	$(BPFTOOL) gen object $@ $^

$(BUILD)/gen/reins.skel.h: $(BUILD)/bpf/reins.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name reins_bpf >$@

$(BUILD)/obj/userspace/kernel/programs.o: $(BUILD)/gen/reins.skel.h

clean:
	rm -rf $(BUILD)

-include $(wildcard proto/proto.mk rules/rules.mk packaging/packaging.mk tests/tests.mk)
-include $(shell find $(BUILD)/obj $(BUILD)/bpf -name '*.d' 2>/dev/null)
