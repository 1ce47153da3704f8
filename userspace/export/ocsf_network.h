/* The classes of OCSF for what goes over the network. */
#pragma once

#include "export/ocsf_classes.h"

void ocsf_put_network_activity(struct ocsf_record *record);
void ocsf_put_dns_activity(struct ocsf_record *record);
struct activity ocsf_activity_of_request(const struct event *event);
struct activity ocsf_activity_of_query(const struct event *event);
/* Does its record use the profile `cloud`? */
bool ocsf_is_cloud_call(const struct event *event);
