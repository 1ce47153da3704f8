/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Every bound that the kernel programs and user space must agree on. */
#pragma once

enum {
	MAX_RUNS = 2048,
	MAX_TABLES = MAX_RUNS + 1, /* a reload needs both the old and the new */
	MAX_RUN_LEVEL = 16,	   /* of a run's own cgroup; what is beneath it has no limit */
	MAX_RULES = 65535,	   /* over all layers of a run */
	MAX_WORD_PATTERNS = 32768, /* distinct `args` patterns */
	MAX_RULE_WORDS = 64,	   /* `args` patterns in one rule */
	MAX_RULE_PORTS = 1024,	   /* port ranges in one rule */

	MAX_LABELS = 64,	   /* names in use on a host */
	MAX_POLICY_LABELS = 32,	   /* over all layers of a run */
	MAX_TOOLS = 64,		   /* distinct values of `by` and `under`, in a run's life */
	MAX_MARKS = 250000,	   /* files with carried labels */
	MAX_WRITTEN_FILES = 65536, /* that runs have open while some label is carried */
	MAX_WRITERS = 64,	   /* of one such file */
	MAX_NOTES = 32, /* rules with a condition or a label that cover a file which is moved */
	MAX_LIMIT = 100000,
	MAX_TALLIES = 4, /* rules with a limit that count one action */
	MAX_HOLDS = 256, /* calls of one run that wait for an answer */

	MAX_PATH = 4096,
	MAX_NAME = 255,
	MAX_COVERS = 14, /* levels of one path at which different sets of rules match */
	MAX_NAMES = 6,	 /* names of one file that the rules can tell apart */

	MAX_RESOLVERS = 8,
	MAX_ALIASES = 8,	/* in one chain of CNAMEs */
	MAX_KNOWN_NAMES = 64,	/* of one address in /etc/hosts */
	HOST_NAMES_SIZE = 512,	/* bytes of a host's name and its aliases */
	MAX_HANDSHAKES = 16384, /* diverted connections that have yet to reach their gateways */

	MAX_RECORDED_ARGS = 16384, /* bytes; all arguments are judged, however long */

	MAX_ACTIONS = 256, /* tasks of all runs that are inside a hook at one moment */

	PAGE_WORDS = 4096,
	MAX_TABLE_WORDS = 1 << 23,
};
