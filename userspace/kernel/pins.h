/* Where the programs and their maps are pinned, so that enforcement does not need the daemon. */
#pragma once

#include "abi.h"

#define BPF_FILESYSTEM "/sys/fs/bpf"
#define PIN_ROOT BPF_FILESYSTEM "/reins"
/* What is in force: the maps, and a folder with one build's programs and links. */
#define PIN_DIR PIN_ROOT "/v" ABI_VERSION

int pin_open(const char *directory, const char *name, int *out);
/* Removes a folder, if it is there. It returns once the kernel has detached its programs. */
int pins_remove(const char *directory);
int pins_remove_all(void);
