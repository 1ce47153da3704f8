#include "policy/inquiry.h"

#include "base/error.h"
#include "policy/names.h"
#include "policy/network.h"
#include "policy/program.h"
#include "policy/query_inquiry.h"
#include "policy/request_inquiry.h"
#include "policy/resolve.h"
#include "policy/resolver.h"
#include "policy/rule.h"

enum {
	MAX_INTERPRETERS = 5, /* as in the kernel */
	MAX_ABSTRACT_NAME = 107,
};

static struct inquiry *add_inquiry(struct inquiries *inquiries, enum right right)
{
	array_push(inquiries->list, inquiries->count, (struct inquiry){ .right = right });
	return &inquiries->list[inquiries->count - 1];
}

static struct request *add_request(struct question *question, enum right right)
{
	array_push(question->requests, question->count, (struct request){ .right = right });
	return &question->requests[question->count - 1];
}

static bool follow_all_but_last(const struct link *link, void *data)
{
	(void)data;
	return !link->is_last;
}

/* Fills in the request's names, and replaces `*shown` with the one to show. */
static int locate(const struct compiled_policy *policy, const char *written,
		  struct request *request, char **shown)
{
	_cleanup_(freep) char *folder = *written == '/' ? xstrdup("/") : realpath(".", NULL);
	_cleanup_(freep) char *path = NULL;
	const struct strings *names = &request->names;
	struct stat status;
	int err;

	if (!folder)
		return fail_errno("cannot find the current folder");
	if (!*written)
		return fail(-EINVAL, "the path is empty");
	/* Deleting a symlink leaves its target alone. */
	err = path_resolve(folder, written,
			   request->right == RIGHT_DELETE ? follow_all_but_last : NULL, NULL,
			   &path);
	if (!err)
		err = file_names(path, policy->layers, policy->layer_count, &request->names);
	if (err < 0)
		return err;
	if (lstat(path, &status) == 0)
		request->is_directory = S_ISDIR(status.st_mode);
	else
		request->is_directory = written[strlen(written) - 1] == '/';
	free(*shown);
	*shown = names->count && !strings_contain(names->list, names->count, path)
			 ? xstrdup(names->list[0])
			 : take_ptr(&path);
	return 0;
}

static int ask_file(const struct compiled_policy *policy, enum right right, const char *written,
		    struct inquiries *out)
{
	struct inquiry *inquiry = add_inquiry(out, right);

	return locate(policy, written, add_request(&inquiry->question, right), &inquiry->path);
}

static void add_arguments(struct strings *arguments, char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		strings_take(arguments, xstrdup(words[i]));
}

/* A command, as the kernel works through its `#!` lines. */
struct launch {
	const struct compiled_policy *policy;
	struct question *question;
	char *const *arguments;
	size_t argument_count;
};

/* `inserted` are the arguments that the kernel adds to the caller's. */
static int add_program(const struct launch *launch, const char *called_as, char *const *inserted,
		       size_t inserted_count, char **shown)
{
	struct request *request = add_request(launch->question, RIGHT_EXEC);

	request->called_as = xstrdup(called_as);
	add_arguments(&request->arguments, inserted, inserted_count);
	add_arguments(&request->arguments, launch->arguments, launch->argument_count);
	return locate(launch->policy, called_as, request, shown);
}

/* Each interpreter is first judged knowing only the script's name; see bpf/exec.c. */
static int add_interpreters(const struct launch *launch, char *script, struct inquiry *inquiry)
{
	_cleanup_(strings_free) struct strings inserted = { 0 };
	_cleanup_(freep) char *program = xstrdup(script);
	char *interpreter, *argument;
	int err = 0;

	while (!err && (interpreter = program_interpreter(program, &argument))) {
		strings_take(&inserted, program);
		program = interpreter;
		if (argument)
			strings_take(&inserted, argument);
		if (launch->question->count > MAX_INTERPRETERS)
			return fail(-ELOOP, "%s has more than %d interpreters within each other",
				    script, MAX_INTERPRETERS);
		err = add_program(launch, program, &script, 1, &inquiry->interpreter);
	}
	if (err < 0 || !inserted.count)
		return err;
	launch->question->preliminary = launch->question->count;
	err = add_program(launch, script, NULL, 0, &inquiry->path);
	if (err < 0)
		return err;
	return add_program(launch, program, inserted.list, inserted.count, &inquiry->interpreter);
}

static int find_program(const char *written, char **out)
{
	*out = strchr(written, '/') ? xstrdup(written) : program_search(written);
	if (!*out)
		return fail(-ENOENT,
			    "no program named '%s' is on PATH; give its path, which need "
			    "not exist",
			    written);
	return 0;
}

static int ask_command(const struct compiled_policy *policy, char *const *words, size_t count,
		       struct inquiry *inquiry)
{
	struct launch launch = { policy, &inquiry->question, words + 1, count - 1 };
	_cleanup_(freep) char *called_as = NULL;
	int err = find_program(words[0], &called_as);

	if (!err)
		err = add_program(&launch, called_as, NULL, 0, &inquiry->path);
	return err < 0 ? err : add_interpreters(&launch, called_as, inquiry);
}

/* As in the kernel. In a sticky folder, others can add a file, but change no folder of root's. */
static bool is_roots_alone(const char *path)
{
	_cleanup_(freep) char *above = xstrdup(path);
	bool holds_folder = false;

	for (char *slash = strchr(above, 0); slash; slash = strrchr(above, '/')) {
		struct stat status;

		*slash = 0;
		if (stat(*above ? above : "/", &status) < 0) {
			if (errno != ENOENT)
				return false;
			continue;
		}
		if (status.st_uid || (status.st_mode & (S_IWGRP | S_IWOTH) &&
				      !(holds_folder && status.st_mode & S_ISVTX)))
			return false;
		holds_folder = S_ISDIR(status.st_mode);
	}
	return true;
}

int tool_find(const struct compiled_policy *policy, const char *written, uid_t user,
	      struct tool *out)
{
	const struct circumstances mildest = { .supposition = SUPPOSE_MILDEST };
	struct request change = { .right = RIGHT_WRITE };
	const struct question question = { .requests = &change, .count = 1 };
	_cleanup_(freep) char *path = NULL;
	int err = find_program(written, &out->called_as);

	if (!err)
		err = locate(policy, out->called_as, &change, &path);
	out->names = change.names;
	if (!err)
		out->is_writable = !(user && is_roots_alone(path)) &&
				   evaluate_in(policy, &question, &mildest).verdict < VERDICT_DENY;
	return err;
}

/* What runs a script in the end: for `#!/usr/bin/env NAME`, that. NULL for no script. */
static char *final_interpreter(const char *path)
{
	_cleanup_(freep) char *argument = NULL, *interpreter = program_interpreter(path, &argument);
	char *real = interpreter && argument && strcmp(basename(interpreter), "env") == 0
			     ? program_search(argument)
			     : NULL;

	return real ?: take_ptr(&interpreter);
}

int circumstances_add_tool(const struct compiled_policy *policy, const char *written, uid_t user,
			   bool acts, struct circumstances *out)
{
	_cleanup_(freep) char *interpreter = NULL;
	size_t first = out->tool_count;
	int err;

	array_push(out->tools, out->tool_count, (struct tool){ .acts = acts });
	err = tool_find(policy, written, user, &out->tools[first]);
	if (!err)
		interpreter = final_interpreter(out->tools[first].called_as);
	if (!interpreter || !strchr(interpreter, '/'))
		return err;
	array_push(out->tools, out->tool_count, (struct tool){ .acts = acts });
	return tool_find(policy, interpreter, user, &out->tools[first + 1]);
}

static int ask_abstract(const char *written, struct inquiry *inquiry)
{
	if (strlen(written + 1) > MAX_ABSTRACT_NAME)
		return fail(-ENAMETOOLONG, "an abstract socket's name takes at most %d bytes",
			    MAX_ABSTRACT_NAME);
	add_request(&inquiry->question, inquiry->right)->abstract = xstrdup(written + 1);
	inquiry->path = xstrdup(written);
	return 0;
}

static int ask_socket(const struct compiled_policy *policy, const char *written,
		      struct inquiry *inquiry)
{
	struct question *question = &inquiry->question;
	int err = 0;

	/* Binding makes the file. */
	if (inquiry->right == RIGHT_LISTEN)
		err = locate(policy, written, add_request(question, RIGHT_WRITE), &inquiry->path);
	if (err < 0)
		return err;
	return locate(policy, written, add_request(question, inquiry->right), &inquiry->path);
}

/* Either of `address` and `name` may be NULL. */
static void add_host(struct inquiries *out, enum right right, const struct address *address,
		     const char *name, int port)
{
	struct request *request = add_request(&add_inquiry(out, right)->question, right);

	request->port = port < 0 ? 0 : (u16)port;
	request->any_port = port < 0 && !address;
	request->has_address = address != NULL;
	if (address)
		request->address = *address;
	if (address && right == RIGHT_CONNECT)
		address_resolve_unspecified(&request->address);
	if (name && right == RIGHT_CONNECT)
		strings_take(&request->hosts, xstrdup(name));
}

static int ask_name(const Resolver *resolver, enum right right, const char *name, int port,
		    struct inquiries *out)
{
	bool is_lookup = right == RIGHT_CONNECT && port < 0;
	size_t before = out->count;

	for (size_t i = 0; resolver && !is_lookup && i < resolver->n_known; i++) {
		const Known *known = resolver->known[i];
		struct address address;

		memcpy(&address, known->address.data, sizeof(address));
		if (strings_contain(known->names, known->n_names, name))
			add_host(out, right, &address, name, port);
	}
	if (out->count > before)
		return 0;
	if (right == RIGHT_LISTEN)
		return fail(-ENOENT, "'%s' is not in " HOSTS_FILE "; give the local address", name);
	add_host(out, right, NULL, name, port);
	return 0;
}

static int ask_endpoint(const struct compiled_policy *policy, enum right right, const char *written,
			struct inquiries *out)
{
	_cleanup_(freep) char *host = NULL;
	struct host_pattern pattern;
	struct address address;
	int port = -1, err;

	if (*written == '@')
		return ask_abstract(written, add_inquiry(out, right));
	if (*written == '/' || starts_with(written, "./") || starts_with(written, "../"))
		return ask_socket(policy, written, add_inquiry(out, right));
	host = endpoint_split(written, &port);
	if (host && address_parse(host, &address)) {
		add_host(out, right, &address, NULL, port);
		return 0;
	}
	if (!host || !host_is_name(host) || strchr(host, '*'))
		return fail(-EINVAL,
			    "expected a host and a port, such as example.com:443 or [::1]:8080, or "
			    "a socket, such as ./app.sock or @name, not '%.256s'",
			    written);
	err = host_pattern_parse(host, &pattern);
	return err < 0 ? err : ask_name(policy->resolver, right, pattern.name.text, port, out);
}

int inquiries_make(const struct compiled_policy *policy, enum right right, char *const *words,
		   size_t count, struct inquiries *out)
{
	int err = 0;

	if (right == RIGHT_EXEC)
		return ask_command(policy, words, count, add_inquiry(out, right));
	for (size_t i = 0; !err && i < count; i++)
		err = 1U << right & NETWORK_RIGHTS ? ask_endpoint(policy, right, words[i], out)
						   : ask_file(policy, right, words[i], out);
	return err;
}

void inquiries_free(struct inquiries *inquiries)
{
	for (size_t i = 0; i < inquiries->count; i++) {
		question_free(&inquiries->list[i].question);
		free(inquiries->list[i].path);
		free(inquiries->list[i].interpreter);
		request_inquiry_free(inquiries->list[i].http);
		query_inquiry_free(inquiries->list[i].sql);
	}
	free(inquiries->list);
	*inquiries = (struct inquiries){ 0 };
}
