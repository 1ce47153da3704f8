/* The objects that several classes of OCSF have. An `opening` is made with OPEN(). */
#pragma once

#include "export/ocsf_record.h"

enum file_type {
	FILE_UNKNOWN = 0,
	FILE_FOLDER = 2,
	FILE_SYMLINK = 7,
};

void ocsf_put_file(struct ocsf_record *record, const char *opening, enum event_field path,
		   enum file_type type);
/* The members that name the host. The schema wants at least one. */
void ocsf_put_host(struct ocsf_record *record);
void ocsf_put_uid(struct ocsf_record *record);
/* Leaves the object open. */
void ocsf_open_process(struct ocsf_record *record, enum event_field program);
void ocsf_put_actor(struct ocsf_record *record);
void ocsf_put_own_endpoint(struct ocsf_record *record, const char *opening);
void ocsf_put_endpoint(struct ocsf_record *record, const char *opening);
