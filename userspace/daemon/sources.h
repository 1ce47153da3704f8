/* Reads the real values of credentials. This is for a child of the daemon: it waits. */
#pragma once

#include "daemon/errand.h"
#include "daemon/vault.h"
#include "trust/reading.h"

/* For whom a source is read. */
struct reader {
	const struct run *run;
	const Vault *vault;
	bool is_host; /* the credential is in the host's policy */
	/* Else, who sent its policy. */
	struct principal author;
	bool answers_root; /* who alone may learn why one of the host's failed */
};

/* Whose rights a policy of this author has: never more than those of the user who began the run. */
uid_t rights_of(const struct run *run, uid_t author);
/* NULL past the last. It sets the reader's `is_host` and `author`, from its run. */
const Credential *credential_at(struct reader *reader, size_t number);
bool has_credential(const struct run *run, Reins__Internal__Credential__Type type);
/*
 * A value that is kept serves while it is fresh, unless it was read before `since`, a time of
 * CLOCK_BOOTTIME. The cause of a failure names the credential's place, and holds no secret.
 */
int source_read(const struct reader *reader, const Credential *credential, uint64_t since,
		Reading *out);
/* What the reader's vault keeps of the credential, fresh or not. NULL for nothing. */
const Reading *source_latest(const struct reader *reader, const Credential *credential);
