/* Gives a run's gateway what it needs of the caller: the environment, and the trusted roots. */
#pragma once

#include "cli/layers.h"
#include "cli/own_roots.h"
#include "client/client.h"

/*
 * Follows `granted`, the response to a START, ATTACH or RELOAD of these layers, on its connection,
 * and adds the outfit to it. With no gateway it asks nothing. `settings` may be NULL.
 */
int equip(int connection, Response *granted, const struct layers *layers,
	  const struct settings_place *settings);
/* Has the sources of the layers' credentials read, before the run gets them. */
int equip_on_trial(uint32_t run, const struct layers *layers);
