/* What child processes write to a run's gateway. */
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/sources.h"
#include "daemon/trust_files.h"
#include "reins/internal/gateway.pb-c.h"

void brief_write(const struct run *run, int fd)
{
	Reins__Internal__Brief brief = REINS__INTERNAL__BRIEF__INIT;
	Vault *vault;

	vault_enter();
	if (vault_change(run->info->id, trust_files_renew, run, &vault) < 0) {
		brief.error = (char *)failure();
	} else {
		brief.policy = run->policy->live;
		brief.authority = vault->authority;
		brief.authority_key = vault->authority_key;
		brief.system_roots = vault->system_roots;
		brief.own_roots = vault->own_roots;
	}
	(void)message_write(fd, &brief); /* the gateway misses it, and says so */
}

static int fill(Reins__Internal__Supply *supply, const struct run *run, u32 number, uint64_t since)
{
	struct reader reader = { .run = run };
	const Credential *credential = credential_at(&reader, number);
	uint64_t now, stale_at;
	Reading reading;
	Vault *vault;
	int err = credential ? vault_read(run->info->id, &vault)
			     : fail(-ENOENT, "the policy has changed; try again");

	if (err < 0)
		return err;
	reader.vault = vault;
	err = source_read(&reader, credential, since, &reading);
	if (!err && *credential->from_profile)
		err = vault_change(run->info->id, trust_files_renew, run, NULL);
	if (err < 0)
		return err;
	now = clock_ns(CLOCK_BOOTTIME) / NS_PER_MS;
	stale_at = reading_stale_at(credential, &reading) / NS_PER_MS;
	supply->value = (ProtobufCBinaryData){ strlen(reading.value), (uint8_t *)reading.value };
	supply->key_id = reading.key_id;
	supply->token = (ProtobufCBinaryData){ strlen(reading.token), (uint8_t *)reading.token };
	supply->fresh_for = stale_at > now ? (uint32_t)MIN(stale_at - now, UINT32_MAX) : 1;
	return 0;
}

void supply_write(const struct run *run, u32 credential, bool was_rejected, int fd)
{
	Reins__Internal__Supply supply = REINS__INTERNAL__SUPPLY__INIT;

	vault_enter();
	if (fill(&supply, run, credential, was_rejected ? clock_ns(CLOCK_BOOTTIME) : 0) < 0)
		supply.error = (char *)failure();
	(void)message_write(fd, &supply); /* the gateway misses it, and says so */
}
