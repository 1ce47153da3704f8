/* From what a source gave to a credential's value. */
#pragma once

#include "aws/key.h"
#include "base/buffer.h"
#include "policy/credential.h"
#include "reins/internal/vault.pb-c.h"

typedef Reins__Internal__Vault__Reading Reading;

/*
 * These fill in a reading that has its `time`. No cause holds a secret. An AWS key's parts are
 * allocated, and any other value lies in `text`.
 */
int reading_take(const Credential *credential, struct buffer *text, Reading *out);
int reading_take_key(struct aws_key_parts parts, Reading *out);
/* A time of CLOCK_BOOTTIME. */
uint64_t reading_stale_at(const Credential *credential, const Reading *reading);
/* What tells the credential's readings from others. The caller frees its `data`. */
ProtobufCBinaryData reading_source(const Credential *credential, uid_t user, bool is_host);
/* The one that the vault keeps of that source, fresh or not. NULL for none. */
const Reading *reading_find(const Reins__Internal__Vault *vault, ProtobufCBinaryData source);
