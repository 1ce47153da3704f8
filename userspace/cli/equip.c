#include "cli/equip.h"

#include <sys/prctl.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/message.h"
#include "policy/credential.h"

static Equipment equipment_of_caller(void)
{
	Equipment equipment = REINS__INTERNAL__EQUIPMENT__INIT;

	/* `reins run` stays, with the real environment, for as long as its command does. */
	prctl(PR_SET_DUMPABLE, 0);
	equipment.environment = environ;
	equipment.n_environment = variables_count(environ);
	return equipment;
}

static int receive_outfit(int connection, Outfit **out)
{
	_cleanup_(message_freep) Response *response = NULL;
	int err = client_receive(connection, &response);

	if (err < 0)
		return err;
	if (!response->outfit)
		return fail(-EIO, "the process that read the credentials died; try again");
	if (out)
		*out = take_ptr(&response->outfit);
	return client_receive(connection, NULL);
}

int equip(int connection, Response *granted, const struct layers *layers,
	  const struct settings_place *settings)
{
	Equipment equipment;
	int err;

	for (size_t i = 0; !granted->has_gateway && i < layers->count; i++)
		if (layers->list[i]->n_credentials)
			return fail(-EOPNOTSUPP,
				    "the daemon is too old for credentials; restart it, "
				    "which no run will notice");
	if (!granted->has_gateway)
		return 0;
	equipment = equipment_of_caller();
	own_roots_gather(settings, &equipment);
	err = client_send_more(connection,
			       &REQUEST(EQUIP, .id = granted->id, .equipment = &equipment));
	for (size_t i = 0; i < equipment.n_roots; i++)
		message_free(equipment.roots[i]);
	free((void *)equipment.roots);
	return err < 0 ? err : receive_outfit(connection, &granted->outfit);
}

int equip_on_trial(uint32_t run, const struct layers *layers)
{
	_cleanup_(freep) Credential **credentials = NULL;
	_cleanup_(closep) int connection = -1;
	Equipment equipment;
	size_t count = 0;

	for (size_t i = 0; i < layers->count; i++)
		for (size_t k = 0; k < layers->list[i]->n_credentials; k++)
			array_push(credentials, count, layers->list[i]->credentials[k]);
	if (!count)
		return 0;
	equipment = equipment_of_caller();
	equipment.trial = credentials;
	equipment.n_trial = count;
	connection = client_send(&REQUEST(EQUIP, .id = run, .equipment = &equipment));
	return connection < 0 ? connection : receive_outfit(connection, NULL);
}
