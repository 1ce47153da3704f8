/* The files that AWS' SDKs read in the place of the owner's. This is for a child of the daemon. */
#pragma once

#include "base/string_list.h"
#include "daemon/vault.h"

/* These two do nothing for a run with no `aws` credential. */
int aws_files_write(const struct run *run, const Vault *vault, const char *folder);
/* Adds the variables that name them. */
void aws_files_list(const struct run *run, const char *folder, struct strings *variables);
/* That of the default profile, or empty. */
char *aws_files_region(const struct run *run, const Vault *vault);
