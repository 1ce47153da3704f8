/* The types of the parser's messages. Naming one does not link a program with the parser. */
#pragma once

#include <pg_query/pg_query.pb-c.h>

#include "base/on_demand.h"

#define DESCRIPTOR(name) (&ON_DEMAND(pg_query, pg_query__##name##__descriptor))
