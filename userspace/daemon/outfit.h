/* What the processes of a run find in their environment. This is for a child of the daemon. */
#pragma once

#include "base/string_list.h"
#include "daemon/sources.h"

typedef Reins__Internal__Outfit Outfit;

/* With no vault it has only the hosts. `changed` is what outfit_disguise() made, or NULL. */
Outfit *outfit_make(const struct run *run, const Vault *vault, const struct strings *changed);
/* NAME=VALUE with placeholders for what was read; the same pointer if it holds none of that. */
char *outfit_disguise(char *variable, const Credential *credential, const Reading *reading);
