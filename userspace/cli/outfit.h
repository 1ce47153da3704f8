/* What the processes of a run with a gateway get in their environment. */
#pragma once

#include "base/string_list.h"
#include "client/client.h"

/* Each as NAME=VALUE. Some follow from the caller's proxy settings. `outfit` may be NULL. */
void outfit_list(const Outfit *outfit, struct strings *out);
/* Sets them for this process, and removes the unwanted ones. */
int outfit_put_on(const Outfit *outfit);
