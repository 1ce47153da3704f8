# `make install`, `make uninstall` and `make deb`. Included by the Makefile.
PREFIX ?= /usr/local
# The three programs find each other in this folder, and `reins` finds the unit from it.
BINDIR = $(PREFIX)/bin
UNITDIR = $(PREFIX)/lib/systemd/system
DATADIR = $(PREFIX)/share
ZSHDIR ?= $(DATADIR)/zsh/site-functions

VERSION := $(shell sed -n 's/.*REINS_VERSION "\(.*\)"/\1/p' userspace/base/places.h)
PROGRAMS := reins reinsd reins-gateway
MAN_PAGES := reins.1 reins-policy.5 reinsd.yaml.5 reinsd.8 reins-gateway.8
SHARE := $(BUILD)/share

.PHONY: shared-files install install-files uninstall deb package

shared-files: $(addprefix $(SHARE)/,$(MAN_PAGES) reins.bash _reins)

# A reproducible build takes its date from outside.
EPOCH = $(or $(SOURCE_DATE_EPOCH),$(shell git log -1 --format=%ct 2>/dev/null || date +%s))

EXPAND := $(wildcard packaging/*.py) $(BUILD)/reins $(BUILD)/reinsd
$(addprefix $(SHARE)/,$(MAN_PAGES)): docs/policy.md docs/operations.md
$(addprefix $(SHARE)/,$(MAN_PAGES) reins.bash _reins): $(SHARE)/%: packaging/templates/% $(EXPAND)
	@mkdir -p $(@D)
	SOURCE_DATE_EPOCH=$(EPOCH) /usr/bin/python3 -B packaging/expand.py $(BUILD) $< >$@

# Each is SOURCE:MODE:PLACE.
FILES = $(foreach name,$(PROGRAMS),$(BUILD)/$(name):755:$(BINDIR)/$(name)) \
	$(foreach page,$(MAN_PAGES),$(SHARE)/$(page):644:$(DATADIR)/man/man$(subst .,,$(suffix $(page)))/$(page)) \
	$(SHARE)/reins.bash:644:$(DATADIR)/bash-completion/completions/reins \
	$(SHARE)/reins.bash:644:$(DATADIR)/bash-completion/completions/reinsd \
	$(SHARE)/_reins:644:$(ZSHDIR)/_reins \
	packaging/policy.schema.json:644:$(DATADIR)/reins/policy.schema.json \
	$(SCHEMA):644:$(DATADIR)/reins/$(SCHEMA)
part = $(word $(1),$(subst :, ,$(2)))
UNIT = $(UNITDIR)/reinsd.service

define install_file
install -D -m $(call part,2,$(1)) $(call part,1,$(1)) '$(DESTDIR)$(call part,3,$(1))'

endef

CHECK_PREFIX = $(if $(and $(filter /%,$(PREFIX)),$(filter 1,$(words $(subst :, ,$(PREFIX))))),, \
	$(error PREFIX must be an absolute path with no space or colon, not '$(PREFIX)'))
# With DESTDIR, or without root, only files are touched.
IS_LIVE = $(if $(DESTDIR),false,[ "$$(id -u)" = 0 ])
RUNS_OUR_UNIT = [ -d /run/systemd/system ] && \
	[ "$$(systemctl show -P FragmentPath reinsd.service)" -ef '$(UNIT)' ]

install-files: binaries shared-files
	@$(CHECK_PREFIX)
	$(foreach file,$(FILES),$(call install_file,$(file)))
	sed 's|@BINDIR@|$(BINDIR)|' packaging/reinsd.service.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(UNIT)'

install:
	@$(CHECK_PREFIX)
	@scripts/need build
	@$(MAKE) $(IN_PARALLEL) install-files
	@if $(IS_LIVE) && [ -d /run/systemd/system ]; then \
		systemctl daemon-reload && if $(RUNS_OUR_UNIT); then systemctl try-restart reinsd.service; fi && \
		echo 'To run the daemon now and at every boot: systemctl enable --now $(UNIT)'; fi

uninstall:
	@$(CHECK_PREFIX)
	@if $(IS_LIVE) && [ -x '$(BINDIR)/reinsd' ]; then packaging/leave '$(BINDIR)' '$(UNIT)'; fi
	rm -f $(foreach file,$(FILES),'$(DESTDIR)$(call part,3,$(file))') '$(DESTDIR)$(UNIT)'
	[ ! -d '$(DESTDIR)$(DATADIR)/reins' ] || find '$(DESTDIR)$(DATADIR)/reins' -type d -empty -delete
	@if $(IS_LIVE) && [ -d /run/systemd/system ]; then systemctl daemon-reload; fi

deb:
	@scripts/need deb
	@$(MAKE) $(IN_PARALLEL) package

# debhelper packs what `make install` has staged. Debian 12's looks for units in /lib alone.
STAGE := $(BUILD)/deb/reins
package: binaries shared-files
	rm -rf $(BUILD)/deb $(BUILD)/reins_*.deb
	$(MAKE) -s install-files DESTDIR=$(STAGE)/files PREFIX=/usr UNITDIR=/lib/systemd/system \
		ZSHDIR=/usr/share/zsh/vendor-completions
	cp -r packaging/debian README.md docs examples $(STAGE)
	sed -i "s/@VERSION@/$(VERSION)/; s/@DATE@/$$(date -uRd @$(EPOCH))/" $(STAGE)/debian/changelog
	cd $(STAGE) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign -d >../log 2>&1 || \
		{ cat ../log; exit 1; }
	mv $(BUILD)/deb/reins_*.deb $(BUILD)
	@ls $(BUILD)/reins_*.deb
