#include "daemon/outfit.h"

#include "base/environment.h"
#include "daemon/aws_files.h"
#include "daemon/sources.h"
#include "daemon/trust_files.h"
#include "trust/disguise.h"

#define AWS_PLACEHOLDER_TOKEN PLACEHOLDER_PREFIX "AWS_SESSION_TOKEN"

enum {
	REAL_ID_SIZE = 16, /* AWS' own have no fewer bytes; those of its imitators may be words */
};

/* Each is a secret, or would lead some SDK past the placeholder. */
static const char *const unwanted_by_aws[] = {
	"AWS_SESSION_TOKEN",
	"AWS_SECURITY_TOKEN",
	"AWS_CREDENTIAL_EXPIRATION",
	"AWS_ACCESS_KEY",
	"AWS_SECRET_KEY",
	"AWS_PROFILE",
	"AWS_DEFAULT_PROFILE",
	"AWS_ROLE_ARN",
	"AWS_WEB_IDENTITY_TOKEN_FILE",
	"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
	"AWS_CONTAINER_CREDENTIALS_FULL_URI",
	"AWS_CONTAINER_AUTHORIZATION_TOKEN",
	"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
};

struct draft {
	struct strings variables, unwanted;
};

static char *placeholder_of(const Credential *credential)
{
	return credential->type == CREDENTIAL_AWS
		       ? AWS_PLACEHOLDER_ID
		       : xasprintf(PLACEHOLDER_PREFIX "%s", credential->env);
}

static bool is_unwanted(const struct draft *draft, struct text name)
{
	return variables_find(draft->unwanted.list, draft->unwanted.count, name);
}

/* Another credential may have its placeholder there. */
static void remove_variable(struct draft *draft, const char *name)
{
	if (!variables_find(draft->variables.list, draft->variables.count, text_of(name)) &&
	    !is_unwanted(draft, text_of(name)))
		strings_take(&draft->unwanted, (char *)name);
}

static void add_own(struct draft *draft, const Credential *credential)
{
	variables_add(&draft->variables, text_of(credential->env), placeholder_of(credential));
	if (credential->type != CREDENTIAL_AWS)
		return;
	variables_add(&draft->variables, text_of(AWS_SECRET_VARIABLE), AWS_PLACEHOLDER_SECRET);
	/* Or the CLI would open a database among its cached keys. */
	variables_add(&draft->variables, text_of("AWS_CLI_SESSION_ID_DISABLED"), "true");
}

static void cover_sources(struct draft *draft, const Credential *credential)
{
	struct strings names = source_variables(credential);

	for (size_t i = 0; i < names.count; i++) {
		if (i > SOURCE_SECRET)
			remove_variable(draft, names.list[i]);
		else
			variables_add(&draft->variables, text_of(names.list[i]),
				      i ? AWS_PLACEHOLDER_SECRET : placeholder_of(credential));
	}
}

static void add_credentials(struct draft *draft, const struct run *run)
{
	struct reader reader = { .run = run };
	const Credential *one;

	for (size_t i = 0; (one = credential_at(&reader, i)); i++)
		add_own(draft, one);
	for (size_t i = 0; (one = credential_at(&reader, i)); i++)
		if (!reader.is_host)
			cover_sources(draft, one);
	for (size_t i = 0; has_credential(run, CREDENTIAL_AWS) && i < ARRAY_SIZE(unwanted_by_aws);
	     i++)
		remove_variable(draft, unwanted_by_aws[i]);
}

Outfit *outfit_make(const struct run *run, const Vault *vault, const struct strings *changed)
{
	Outfit *outfit = xcalloc(1, sizeof(*outfit));
	struct strings hosts = { 0 };
	struct draft draft = { 0 };

	reins__internal__outfit__init(outfit);
	if (run->policy)
		taken_hosts(run->policy->live, &hosts);
	if (vault) {
		add_credentials(&draft, run);
		trust_files_list(run, vault, &draft.variables);
		outfit->aws_region = aws_files_region(run, vault);
	}
	for (size_t i = 0; changed && i < changed->count; i++)
		if (!is_unwanted(&draft, variable_name(changed->list[i])))
			variables_add(&draft.variables, variable_name(changed->list[i]),
				      variable_value(changed->list[i]));
	outfit->variables = draft.variables.list;
	outfit->n_variables = draft.variables.count;
	outfit->unwanted = draft.unwanted.list;
	outfit->n_unwanted = draft.unwanted.count;
	outfit->hosts = hosts.list;
	outfit->n_hosts = hosts.count;
	return outfit;
}

static char *disguise_key(const char *variable, const Reading *reading)
{
	char *value = disguise_password(variable, reading->value, AWS_PLACEHOLDER_SECRET);

	if (strlen(reading->token) >= MIN_SECRET_SIZE)
		value = disguise_everywhere(value, reading->token, AWS_PLACEHOLDER_TOKEN);
	if (strlen(reading->key_id) >= REAL_ID_SIZE)
		value = disguise_everywhere(value, reading->key_id, AWS_PLACEHOLDER_ID);
	return value;
}

char *outfit_disguise(char *variable, const Credential *credential, const Reading *reading)
{
	struct text name = variable_name(variable);
	const char *value;

	if (credential->type == CREDENTIAL_AWS)
		value = disguise_key(variable, reading);
	else if (credential->type == CREDENTIAL_POSTGRES)
		value = disguise_password(variable, reading->value, placeholder_of(credential));
	else
		value = disguise_everywhere(variable_value(variable), reading->value,
					    placeholder_of(credential));
	return strcmp(value, variable_value(variable)) == 0
		       ? variable
		       : xasprintf("%.*s=%s", (int)name.size, name.bytes, value);
}
