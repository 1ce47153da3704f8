# Builds each rules/NAME.yaml into the binaries as the pack NAME.
PACKS := $(sort $(wildcard rules/*.yaml))

# The folder is a prerequisite so that a pack that is removed disappears.
$(BUILD)/gen/packs.inc: $(PACKS) rules
	@mkdir -p $(@D)
	for pack in $(PACKS); do \
		printf 'PACK("%s",\n' "$$(basename "$$pack" .yaml)"; \
		od -An -v -tx1 "$$pack" | sed 's/ /\\x/g; s/.*/"&"/'; \
		echo ')'; \
	done >$@

# The same, already parsed, since every start of a run reads some.
$(BUILD)/gen/pack_trees.inc: $(BUILD)/gen/packer $(PACKS) rules
	for pack in $(PACKS); do $< <"$$pack" || { echo "cannot parse $$pack" >&2; exit 1; }; done >$@

$(BUILD)/gen/packer: userspace/packer/main.c
	@mkdir -p $(@D)
	$(CLANG) $(C_OPTIONS) -o $@ $< -lyaml

$(BUILD)/obj/userspace/policy/packs.o tidy/userspace/policy/packs.c: $(BUILD)/gen/packs.inc $(BUILD)/gen/pack_trees.inc
