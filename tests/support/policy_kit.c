#include "support/policy_kit.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/message.h"
#include "policy/aws_inquiry.h"
#include "policy/context.h"
#include "policy/guard.h"
#include "policy/query_inquiry.h"
#include "policy/request_inquiry.h"
#include "policy/resolver.h"
#include "policy/rule_reader.h"

enum {
	MAX_LAYERS = 4,
};

struct policy_context kit_context;
static Layer *layers[MAX_LAYERS];
struct compiled_policy kit_policy = { .layers = layers };
static char *root;

static void make_parents(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		_cleanup_(freep) char *folder = xstrndup(path, (size_t)(slash - path));

		assert_int_equal(directory_ensure(folder, 0755), 0);
	}
}

int kit_setup(void **state)
{
	_cleanup_(freep) char *home = NULL;

	(void)state;
	root = xstrdup("/tmp/reins-policy-XXXXXX");
	if (!mkdtemp(root) || chdir(root) < 0 || mkdir("home", 0755) < 0 ||
	    mkdir("work", 0755) < 0 || chdir("work") < 0)
		return -1;
	home = xasprintf("%s/home", root);
	if (setenv("HOME", home, 1) < 0 || unsetenv("SUDO_UID") < 0 ||
	    setenv("PATH", "/usr/bin:/bin", 1) < 0)
		return -1;
	return context_find(NULL, &kit_context);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

int kit_teardown(void **state)
{
	_cleanup_(freep) char *folder = take_ptr(&root);

	(void)state;
	kit_forget_layers();
	message_free((void *)take_ptr(&kit_policy.resolver));
	context_free(&kit_context);
	return chdir("/") < 0 ? -1 : nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_kit(void)
{
	(void)kit_teardown(NULL);
}

void kit_setup_for_good(void)
{
	if (kit_setup(NULL) < 0 || atexit(remove_kit) != 0)
		abort();
}

void kit_write(const char *path, const char *content)
{
	make_parents(path);
	assert_int_equal(file_replace(path, text_of(content), 0644), 0);
}

void kit_program(const char *path, const char *content)
{
	kit_write(path, content);
	assert_int_equal(chmod(path, 0755), 0);
}

void kit_symlink(const char *target, const char *path)
{
	make_parents(path);
	assert_int_equal(symlink(target, path), 0);
}

int kit_try_layer(const char *text)
{
	int err;

	assert_in_range(kit_policy.layer_count, 0, MAX_LAYERS - 1);
	kit_write("p.yaml", text);
	err = layer_load("p.yaml", &kit_context, &layers[kit_policy.layer_count], NULL);
	if (err < 0)
		return err;
	kit_policy.layer_count++;
	return kit_compile();
}

int kit_compile(void)
{
	tables_free(&kit_policy.tables);
	return tables_compile(layers, kit_policy.layer_count, kit_policy.resolver,
			      &kit_policy.tables);
}

void kit_read_resolver(void)
{
	_cleanup_(closep) int home = open(kit_context.home, O_PATH | O_CLOEXEC);
	Resolver *resolver = NULL;

	message_free((void *)take_ptr(&kit_policy.resolver));
	assert_string_equal(resolver_read(home, 7, &resolver) < 0 ? failure() : "", "");
	kit_policy.resolver = resolver;
	assert_int_equal(kit_compile(), 0);
}

void kit_guard(void)
{
	_cleanup_(freep) char *programs = xasprintf("%s/bin", kit_context.workspace);
	_cleanup_(freep) char *state = xasprintf("%s/state", kit_context.workspace);
	_cleanup_(freep) char *settings = xasprintf("%s/reinsd.yaml", kit_context.workspace);
	size_t count = kit_policy.layer_count++;
	Layer *guard = NULL;

	assert_in_range(count, 0, MAX_LAYERS - 1);
	assert_int_equal(guard_layer_make(&(struct guarded){ programs, state, settings, NULL },
					  layers, count, kit_policy.resolver, &guard),
			 0);
	memmove((void *)(layers + 1), (void *)layers, count * sizeof(Layer *));
	layers[0] = guard;
	assert_string_equal(kit_compile() < 0 ? failure() : "", "");
}

void kit_layer(const char *text)
{
	assert_string_equal(kit_try_layer(text) < 0 ? failure() : "", "");
}

void kit_forget_layers(void)
{
	while (kit_policy.layer_count)
		layer_free(layers[--kit_policy.layer_count]);
	tables_free(&kit_policy.tables);
}

void kit_add_rule_list(const char *mode, const char *const *rules)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "version: 1\nrules:\n");
	for (; *rules; rules++)
		buffer_printf(&text, "  - %s\n", *rules);
	buffer_printf(&text, "mode: %s\n", mode);
	kit_layer(text.bytes);
}

/* Returns whether the word was one that describes them. */
static bool add_circumstance(struct circumstances *circumstances, const char *word)
{
	const char *value = strchr(word, '=');
	bool acts = starts_with(word, "by=");

	if (strcmp(word, "spent") == 0) {
		circumstances->supposition = SUPPOSE_SPENT;
	} else if (!value) {
		return false;
	} else if (starts_with(word, "label=")) {
		strings_take(&circumstances->labels, xstrdup(value + 1));
	} else {
		assert_int_equal(
			circumstances_add_tool(&kit_policy, value + 1, 0, acts, circumstances), 0);
	}
	return true;
}

static const char *describe_answer(const struct answer *answer)
{
	static const char *const verdicts[] = { "allow", "ask", "deny", "kill" };
	static char reply[1024];
	_cleanup_(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%s", verdicts[answer->verdict]);
	if (answer->rule)
		buffer_printf(&text, " %s", answer->rule->name);
	if (answer->would)
		buffer_printf(&text, " would %s", verdicts[answer->would]);
	for (size_t i = 0; i < answer->label_count; i++)
		buffer_printf(&text, " +%s", answer->labellers[i]->label);
	if (answer->route != ROUTE_GATEWAY)
		buffer_printf(&text, answer->route == ROUTE_DIRECT ? " direct" : " unconnected");
	if (*answer->reading)
		buffer_printf(&text, " as %s", answer->reading);
	if (*answer->fault)
		buffer_printf(&text, ": %s", answer->fault);
	(void)snprintf(reply, sizeof(reply), "%s%s%s", text.bytes,
		       answer->withheld.rule ? " withheld" : "",
		       answer->unjudgeable ? " unjudgeable" : "");
	return reply;
}

static int word_request(char *rest, struct worded_request *worded)
{
	_cleanup_(strings_free) struct strings words = { 0 };
	const char *line;

	if (rest && rest[strcspn(rest, " :")] == ':') {
		while (rest)
			strings_take(&words, xstrdup(strsep(&rest, " ")));
		return aws_call_word(words.list, words.count, worded);
	}
	worded->method = strsep(&rest, " ");
	worded->url = strsep(&rest, "\n");
	while ((line = strsep(&rest, "\n")) && *line)
		strings_take(&worded->headers, xstrdup(line));
	buffer_add(&worded->body, text_of(rest));
	return 0;
}

static const char *ask_request(char *rest, const struct circumstances *circumstances)
{
	_cleanup_(inquiries_free) struct inquiries inquiries = { 0 };
	_cleanup_(worded_request_free) struct worded_request worded = { 0 };
	struct answer answer;

	if (word_request(rest, &worded) < 0 ||
	    inquiries_make_request(&kit_policy, &worded, &inquiries) < 0)
		return failure();
	answer = evaluate_in(&kit_policy, &inquiries.list[0].question, circumstances);
	return describe_answer(&answer);
}

static const char *ask_query(char *rest, const struct circumstances *circumstances)
{
	_cleanup_(inquiries_free) struct inquiries inquiries = { 0 };
	struct worded_query worded = { 0 };
	int err = worded_query_aim(strsep(&rest, " "), &worded);
	struct answer answer;

	worded.sql = text_of(rest);
	if (!err)
		err = inquiries_make_query(&kit_policy, &worded, &inquiries);
	free(worded.host);
	if (err < 0)
		return failure();
	answer = evaluate_in(&kit_policy, &inquiries.list[inquiries.count - 1].question,
			     circumstances);
	return describe_answer(&answer);
}

const char *kit_ask(const char *question)
{
	_cleanup_(circumstances_free) struct circumstances circumstances = { 0 };
	_cleanup_(inquiries_free) struct inquiries inquiries = { 0 };
	_cleanup_(strings_free) struct strings words = { 0 };
	_cleanup_(freep) char *copy = xstrdup(question);
	char *rest = copy;
	const char *word;
	struct answer answer;
	int right;

	do
		word = strsep(&rest, " ");
	while (rest && add_circumstance(&circumstances, word));
	right = operation_find(word);
	if (right == RIGHT_REQUEST)
		return ask_request(rest, &circumstances);
	if (right == RIGHT_QUERY)
		return ask_query(rest, &circumstances);
	while (rest) {
		word = strsep(&rest, " ");
		strings_take(&words, *word == '~' ? xasprintf("%s%s", kit_context.home, word + 1)
						  : xstrdup(word));
	}
	if (right < 0 ||
	    inquiries_make(&kit_policy, (enum right)right, words.list, words.count, &inquiries) < 0)
		return failure();
	answer = evaluate_in(&kit_policy, &inquiries.list[0].question, &circumstances);
	return describe_answer(&answer);
}

static struct position position_of_folder(const struct tables *tables, const char *path)
{
	struct path_text text = { 0 };
	struct position position;

	(void)snprintf(text.bytes, sizeof(text.bytes), "%s", path);
	position_at_root(tables, &position);
	position_descend(tables, &position, &text, 0, true);
	return position;
}

bool kit_same_beneath(const struct tables *tables, const char *one, const char *other)
{
	struct position from = position_of_folder(tables, one);
	struct position to = position_of_folder(tables, other);
	struct matcher matcher = { 0 };

	return same_beneath(tables, &matcher, &from, &to);
}
