/* What a run's gateway must know, and the daemon must not: its CA's key, and its secrets. */
#pragma once

#include "daemon/runs.h"
#include "reins/internal/vault.pb-c.h"

typedef Reins__Internal__Vault Vault;
typedef Reins__Internal__Equipment__Roots NamedRoots;

/* These two are for a child process, and write one framed message, also on failure. */
void brief_write(const struct run *run, int fd);
void supply_write(const struct run *run, u32 credential, bool was_rejected, int fd);

/* When the run has ended. */
void vault_remove(uint32_t run);
/* Removes those of runs that ended under an earlier daemon. */
void vaults_sweep(void);

/* The rest is for child processes, which free nothing, as they end soon. */

/* From here on, the process leaves no core dump. */
void vault_enter(void);
/* An empty one, if the run has none yet. */
int vault_read(uint32_t run, Vault **out);
/* Keeps what `change` makes of it, which must not wait for anything. `out` may be NULL. */
int vault_change(uint32_t run, int (*change)(Vault *vault, const void *data), const void *data,
		 Vault **out);
/* Waits until no other process has the user's turn of this number. Closing the result ends it. */
int vault_take_turn(uid_t user, uint32_t number, unsigned seconds);

static inline struct text text_of_bytes(ProtobufCBinaryData bytes)
{
	return (struct text){ (const char *)bytes.data, bytes.len };
}

static inline ProtobufCBinaryData bytes_of_buffer(struct buffer buffer)
{
	return (ProtobufCBinaryData){ buffer.size, (uint8_t *)buffer.bytes };
}
