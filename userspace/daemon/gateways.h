/* Each run whose policy takes some host has a gateway: a process that the daemon keeps running. */
#pragma once

#include "daemon/runs.h"

/* Starts, briefs or stops it, for the run's present policy and vault. */
int gateway_follow(struct run *run);
