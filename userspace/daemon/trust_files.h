/* A run's CA, and the files in TRUST_DIR through which its processes trust that. */
#pragma once

#include "base/string_list.h"
#include "daemon/vault.h"

/* The hosts that the gateway takes. */
void taken_hosts(const LivePolicy *policy, struct strings *out);

/* For vault_change(): gives the vault a CA for the hosts of the run in `data`, and writes the
 * files. */
int trust_files_renew(Vault *vault, const void *data);
/* Adds the variables that name them, as NAME=VALUE. */
void trust_files_list(const struct run *run, const Vault *vault, struct strings *variables);
void trust_files_remove(uint32_t run);
