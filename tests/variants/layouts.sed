# Turns bpf/ into that of a later build, for tests/system/upgrades.sh.
/^_Static_assert\(sizeof\(struct (run_context|run_slot|process_tools)\)/d

# Added fields, which shift the others.
s/^struct (run_context|run_slot|ticket|connection|process_tools) \{$/&\n\tu64 added;/
s/^\tu32 wait_on_overflow;$/\tu64 added;\n&/
s/^\tu64 slots\[PAGE_SLOTS\];/\tu64 added;\n&/

# A moved field, and widened ones.
/^\tu64 labels;$/{N;s/^(\tu64 labels;)\n(\tu64 carried;.*)/\2\n\1/}
s/^\tu32 has_tallies;/\tu64 has_tallies;/
s/^\tint run_slot; \/\* negative/\tlong run_slot; \/* negative/

# Other sizes.
s/MAX_RUNS = 2048/MAX_RUNS = 4096/
s/RING_SIZE = 16 << 20/RING_SIZE = 8 << 20/

# One map goes, and one comes.
s/signal_owners_map/added_map/g
