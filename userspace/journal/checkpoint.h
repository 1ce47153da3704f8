/* An event that signs the journal so far. docs/stored-formats.md gives the signed bytes. */
#pragma once

#include "journal/frame.h"
#include "journal/identity.h"
#include "journal/signature.h"

struct checkpoint {
	char signer[HOST_ID_SIZE];
	uint64_t seq;
	uint64_t time;		  /* in whole milliseconds, to which a SIEM may round it */
	uint8_t chain[HASH_SIZE]; /* the hash of the block before */
	uint64_t oldest;	  /* the first seq that retention keeps */
	struct signature signature;
};

/* Fills in the time and the signature. */
int checkpoint_sign(struct checkpoint *checkpoint, EVP_PKEY *key);
/* Are the event's fields well formed? */
bool checkpoint_parse(const struct event *event, struct checkpoint *out);
bool checkpoint_is_genuine(const struct checkpoint *checkpoint);
/* The journal's last one at or after `from`. Is there any? */
bool checkpoint_find_last(const char *state_dir, uint64_t from, struct checkpoint *out);
