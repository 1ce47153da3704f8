#include "policy/credential.h"

#include <ctype.h>
#include <limits.h>

#include "base/error.h"
#include "policy/command.h"

#define TOO_NEW "this version of reins cannot enforce the credential; is reinsd older than reins?"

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

int key_variable_validate(const char *name)
{
	const char *end = strstr(name, "ACCESS_KEY_ID");

	if (!end || strcmp(end, "ACCESS_KEY_ID") != 0)
		return fail(-EINVAL, "expected " AWS_ID_VARIABLE ", or another variable whose name "
				     "ends in ACCESS_KEY_ID; the secret key and the token are "
				     "found beside it");
	return variable_validate(name);
}

struct strings source_variables(const Credential *credential)
{
	static const char *const ends[] = {
		[SOURCE_VALUE] = "ACCESS_KEY_ID",	   [SOURCE_SECRET] = "SECRET_ACCESS_KEY",
		[SOURCE_TOKEN] = "SESSION_TOKEN",	   [SOURCE_OLD_TOKEN] = "SECURITY_TOKEN",
		[SOURCE_EXPIRY] = "CREDENTIAL_EXPIRATION",
	};
	const char *name = credential->from_env;
	struct strings names = { 0 };

	if (*name && credential->type != CREDENTIAL_AWS)
		strings_take(&names, xstrdup(name));
	for (size_t i = 0; *name && credential->type == CREDENTIAL_AWS && i < ARRAY_SIZE(ends); i++)
		strings_take(&names,
			     xasprintf("%.*s%s", (int)(strlen(name) - strlen(ends[SOURCE_VALUE])),
				       name, ends[i]));
	return names;
}

int profile_validate(const char *name)
{
	bool is_plain = *name && *name != '-' && strlen(name) <= MAX_CREDENTIAL_NAME;

	for (const char *at = name; *at; at++)
		is_plain &= !iscntrl((unsigned char)*at);
	if (*name == '$')
		return fail(-EINVAL, "variables are not expanded; write the profile's name");
	if (!is_plain)
		return fail(-EINVAL,
			    "expected a profile's name, such as default: one line of up to %d "
			    "bytes, which does not begin with '-'",
			    MAX_CREDENTIAL_NAME);
	return 0;
}

int ca_validate(struct text content)
{
	if (content.size > MAX_CA_SIZE)
		return fail(-E2BIG, "a 'ca' file takes at most %d MiB", MAX_CA_SIZE >> 20);
	if (text_has(content, "PRIVATE KEY-----"))
		return fail(-EINVAL, "the 'ca' file holds a private key, which the run could read; "
				     "name a file with the certificate alone");
	if (!text_has(content, "-----BEGIN CERTIFICATE-----"))
		return fail(-EINVAL, "the 'ca' file holds no certificate in PEM; convert DER with "
				     "`openssl x509 -inform der`");
	return 0;
}

static bool is_whole_path(const char *path)
{
	return *path == '/' && strlen(path) < PATH_MAX;
}

static bool is_sound_profile(const Credential *credential)
{
	for (size_t i = 0; i < credential->n_token_files; i++)
		if (!is_whole_path(credential->token_files[i]))
			return false;
	return credential->type == CREDENTIAL_AWS &&
	       profile_validate(credential->from_profile) == 0 &&
	       is_whole_path(credential->folder) && credential->n_token_files <= MAX_ROLE_CHAIN &&
	       (!*credential->keys_file || is_whole_path(credential->keys_file)) &&
	       (!*credential->config_file || is_whole_path(credential->config_file));
}

static bool has_one_source(const Credential *credential)
{
	int sources = !!*credential->from_env + !!*credential->from_file +
		      !!credential->n_from_command + !!*credential->from_profile;

	if (sources != 1)
		return false;
	if (*credential->from_profile)
		return is_sound_profile(credential);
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

static int validate_type(const Credential *credential)
{
	if ((unsigned)credential->type > CREDENTIAL_AWS ||
	    (unsigned)credential->sslmode > REINS__INTERNAL__CREDENTIAL__SSL_MODE__VERIFY_FULL)
		return fail(-EOPNOTSUPP, TOO_NEW);
	if (credential->sslmode && credential->type != CREDENTIAL_POSTGRES)
		return fail(-EINVAL, "'sslmode' is only for 'type: postgres'");
	if (credential->type != CREDENTIAL_AWS)
		return 0;
	if (strcmp(credential->env, AWS_ID_VARIABLE) != 0)
		return fail(-EINVAL, "an 'aws' credential has the usual AWS variables");
	return *credential->from_env ? key_variable_validate(credential->from_env) : 0;
}

int credential_validate(const Credential *credential, struct pattern_total *total)
{
	int err = variable_validate(credential->env);

	if (credential->base.n_unknown_fields)
		return fail(-EOPNOTSUPP, TOO_NEW);
	if (!err)
		err = validate_type(credential);
	if (err < 0)
		return err;
	if (!has_one_source(credential))
		return fail(
			-EINVAL,
			"a credential needs one source: a variable, a file, a command or, for AWS, a profile");
	if (!credential->n_hosts || !credential->n_ports)
		return fail(-EINVAL, "a credential needs a host and a port");
	if (!credential->refresh || credential->refresh > MAX_REFRESH_SECONDS)
		return fail(-EINVAL, "'refresh' is from 1s to 7d");
	if (credential->ca.len)
		err = ca_validate(
			(struct text){ (const char *)credential->ca.data, credential->ca.len });
	return err < 0 ? err : validate_hosts(credential, total);
}

/* Two patterns that overlap lie one within the other. */
static bool host_holds(const char *outer, const char *inner)
{
	struct block wide, narrow;

	if (host_is_name(outer) || host_is_name(inner))
		return host_is_name(outer) && host_is_name(inner) &&
		       (strcmp(outer, inner) == 0 || host_name_matches(outer, inner));
	return block_parse(outer, &wide) == 0 && block_parse(inner, &narrow) == 0 &&
	       block_holds(&wide, &narrow.address);
}

/* NULL if they have no host and port in common. */
static const char *common_host(const Credential *one, const Credential *other)
{
	bool share_a_port = false;

	for (size_t i = 0; i < one->n_ports; i++)
		share_a_port |=
			ports_hold(other->ports, other->n_ports, port_range_low(one->ports[i]));
	for (size_t i = 0; i < other->n_ports; i++)
		share_a_port |=
			ports_hold(one->ports, one->n_ports, port_range_low(other->ports[i]));
	for (size_t i = 0; share_a_port && i < one->n_hosts; i++)
		for (size_t k = 0; k < other->n_hosts; k++)
			if (host_holds(one->hosts[i], other->hosts[k]) ||
			    host_holds(other->hosts[k], one->hosts[i]))
				return other->hosts[k];
	return NULL;
}

static bool fills(const Credential *credential, const char *variable)
{
	return strcmp(credential->env, variable) == 0 ||
	       (credential->type == CREDENTIAL_AWS && strcmp(variable, AWS_SECRET_VARIABLE) == 0);
}

int credentials_differ(const Credential *earlier, const Credential *later)
{
	/* They share one placeholder, so the destination alone chooses. */
	if (earlier->type == CREDENTIAL_AWS && later->type == CREDENTIAL_AWS) {
		const char *host = common_host(earlier, later);

		return host ? fail(-EINVAL,
				   "the 'aws' credential of %.1024s signs for %s too, and a "
				   "request cannot choose; keep one, or give each its own 'host'",
				   earlier->source, host)
			    : 0;
	}
	if (later->type == CREDENTIAL_AWS && fills(later, earlier->env))
		return fail(
			-EINVAL,
			"%s already holds the credential of %.1024s; give that one another 'env'",
			earlier->env, earlier->source);
	if (!fills(earlier, later->env))
		return 0;
	return fail(-EINVAL,
		    "%s already holds the credential of %.1024s; give this one another 'env', or "
		    "list both hosts there",
		    later->env, earlier->source);
}
