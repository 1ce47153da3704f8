#include "policy/credential.h"

#include <ctype.h>

#include "base/error.h"
#include "policy/command.h"

enum binding credential_binding(const Credential *credential, const char *name,
				const struct address *address, u16 port)
{
	enum binding binding = BOUND_NOT;
	struct block block;

	if (!ports_hold(credential->ports, credential->n_ports, port))
		return BOUND_NOT;
	for (size_t i = 0; i < credential->n_hosts; i++) {
		const char *host = credential->hosts[i];

		if (host_is_name(host)) {
			if (host_name_matches(host, name))
				return BOUND_BY_NAME;
		} else if (address && block_parse(host, &block) == 0 &&
			   block_holds(&block, address)) {
			binding = BOUND_BY_ADDRESS;
		}
	}
	return binding;
}

int variable_validate(const char *name)
{
	size_t length =
		strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

	if (!length || name[length] || length > MAX_CREDENTIAL_NAME ||
	    isdigit((unsigned char)*name))
		return fail(-EINVAL,
			    "expected a variable's name, such as GITHUB_TOKEN: up to %d letters, "
			    "digits and '_', with no '$' and no value",
			    MAX_CREDENTIAL_NAME);
	return 0;
}

static bool holds(struct text content, const char *part)
{
	return content.size && memmem(content.bytes, content.size, part, strlen(part));
}

int ca_validate(struct text content)
{
	if (content.size > MAX_CA_SIZE)
		return fail(-E2BIG, "a 'ca' file takes at most %d MiB", MAX_CA_SIZE >> 20);
	if (holds(content, "PRIVATE KEY-----"))
		return fail(-EINVAL, "the 'ca' file holds a private key, which the run could read; "
				     "name a file with the certificate alone");
	if (!holds(content, "-----BEGIN CERTIFICATE-----"))
		return fail(-EINVAL, "the 'ca' file holds no certificate in PEM; convert DER with "
				     "`openssl x509 -inform der`");
	return 0;
}

static bool has_one_source(const Credential *credential)
{
	if (!!*credential->from_env + !!*credential->from_file + !!credential->n_from_command != 1)
		return false;
	if (credential->n_from_command)
		return command_is_sound(credential->from_command, credential->n_from_command,
					credential->folder);
	return *credential->from_file == '/' || variable_validate(credential->from_env) == 0;
}

static int validate_hosts(const Credential *credential, struct pattern_total *total)
{
	int err = pattern_total_add(total, credential->hosts, credential->n_hosts);

	for (size_t i = 0; !err && i < credential->n_hosts; i++) {
		struct host_pattern host;

		err = host_pattern_parse(credential->hosts[i], &host);
		if (!err && host.is_name && strcmp(host.name.text, credential->hosts[i]) != 0)
			return fail(-EINVAL, "a host's name is not in its plain form");
	}
	return err < 0 ? err : ports_validate(credential->ports, credential->n_ports, total);
}

int credential_validate(const Credential *credential, struct pattern_total *total)
{
	int err = variable_validate(credential->env);

	if (credential->base.n_unknown_fields)
		return fail(-EOPNOTSUPP, "this version of reins cannot enforce the credential; is "
					 "reinsd older than reins?");
	if (err < 0)
		return err;
	if (!has_one_source(credential))
		return fail(-EINVAL,
			    "a credential needs one source: a variable, a file or a command");
	if (!credential->n_hosts || !credential->n_ports)
		return fail(-EINVAL, "a credential needs a host and a port");
	if (!credential->refresh || credential->refresh > MAX_REFRESH_SECONDS)
		return fail(-EINVAL, "'refresh' is from 1s to 7d");
	if (credential->ca.len)
		err = ca_validate(
			(struct text){ (const char *)credential->ca.data, credential->ca.len });
	return err < 0 ? err : validate_hosts(credential, total);
}

int credentials_differ(const Credential *earlier, const Credential *later)
{
	if (strcmp(earlier->env, later->env) != 0)
		return 0;
	return fail(-EINVAL,
		    "%s already holds the credential of %.1024s; give this one another 'env', or "
		    "list both hosts there",
		    later->env, earlier->source);
}
