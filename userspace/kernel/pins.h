/* Where the programs and their maps are pinned, so that enforcement does not need the daemon. */
#pragma once

#include "abi.h"

#define BPF_FILESYSTEM "/sys/fs/bpf"
#define PIN_ROOT BPF_FILESYSTEM "/reins"
/* What is in force: the maps, and a folder with one build's programs and links. */
#define PIN_DIR PIN_ROOT "/v1"
/* An install puts a whole such set together here, and then the two folders change places. */
#define SPARE_DIR PIN_ROOT "/spare"
/* A ring that an upgrade has replaced keeps this name until its records are in the journal. */
#define FORMER_RING "former_ring"

int pin_open(const char *directory, const char *name, int *out);
int pin_make(const char *directory, const char *name, int fd);
char *build_dir(const char *root, u64 build);

/* Has any build been installed, since boot or the last unload? */
bool pins_have_state(void);
/* The one whose programs record, or 0. */
u64 pins_build(void);

/* Makes an empty spare folder. */
int pins_begin(void);
/* Puts the spare set in force, in one step. */
int pins_commit(void);
/*
 * Ends an install, however far it came and whichever process began it: the set in force records,
 * and the other is detached.
 */
int pins_settle(void);
/* It returns once the kernel has detached the programs. */
int pins_remove_all(void);
