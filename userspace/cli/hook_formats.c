#include "cli/hook_formats.h"

#include <openssl/sha.h>

#include "base/error.h"
#include "client/client.h"
#include "query/describe.h"

enum {
	MAX_TOOL_NAME = 64,
	DIGEST_BYTES = 6,
};

/* Claude Code and Codex share a format, which pi's extension speaks too. */
static const struct {
	const char *name;
	bool is_after, is_geminis;
} events[] = {
	{ "PreToolUse", false, false },	       { "PostToolUse", true, false },
	{ "PostToolUseFailure", true, false }, { "BeforeTool", false, true },
	{ "AfterTool", true, true },
};

static const char *string_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* JavaScript writes half of a surrogate pair where it cut a tool's output, and Jansson refuses it.
 */
static void replace_surrogates(struct buffer *bytes)
{
	for (char *at = bytes->bytes; at && (at = strchr(at, '\\')) && at[1]; at += 2)
		if (at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4 &&
		    strchr("dD", at[2]) && at[3] >= '8')
			memcpy(at + 2, (char[]){ 'f', 'f', 'f', 'd' }, 4);
}

/* Gemini CLI gives its hooks no id, so this is made of what both of a call's hooks get. */
static char *make_id(const json_t *input)
{
	json_t *call = json_pack("[O?O?]", json_object_get(input, "session_id"),
				 json_object_get(input, "tool_input"));
	_cleanup_(freep) char *text = xchecked(json_dumps(call, JSON_SORT_KEYS));
	unsigned char digest[SHA256_DIGEST_LENGTH];
	struct buffer id = { 0 };

	json_decref(call);
	SHA256((const unsigned char *)text, strlen(text), digest);
	buffer_printf(&id, "%.*s-", MAX_TOOL_NAME, string_at(input, "tool_name") ?: "tool");
	for (size_t i = 0; i < DIGEST_BYTES; i++)
		buffer_printf(&id, "%02x", digest[i]);
	return id.bytes;
}

static char *find_subject(const json_t *arguments)
{
	const char *command = string_at(arguments, "command");
	const char *path = string_at(arguments, "file_path") ?: string_at(arguments, "path");

	return xstrndup(command ?: last_name(text_of(path ?: "")).bytes, MAX_TOOL_SUBJECT);
}

static char *find_failure(const json_t *input)
{
	const json_t *error = json_object_get(json_object_get(input, "tool_response"), "error");

	return json_is_object(error) ? xstrdup(string_at(error, "message") ?: "") : NULL;
}

static int read_input(const json_t *input, struct hook_input *out)
{
	const char *name = string_at(input, "hook_event_name") ?: "";
	const char *id = string_at(input, "tool_use_id") ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (strcmp(events[i].name, name) != 0)
			continue;
		*out = (struct hook_input){
			.event = events[i].name,
			.is_after = events[i].is_after,
			.id = *id ? xstrndup(id, MAX_TOOL_CALL) : make_id(input),
			.subject = find_subject(json_object_get(input, "tool_input")),
			.failure = events[i].is_geminis ? find_failure(input) : NULL,
		};
		return 0;
	}
	return fail(-EINVAL, "the hook_event_name '%.64s' is not that of a tool call", name);
}

int hook_input_parse(struct buffer *bytes, struct hook_input *out)
{
	json_error_t error;
	json_t *input;
	int err;

	replace_surrogates(bytes);
	input = json_loadb(bytes->bytes ?: "", bytes->size,
			   JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
	if (!input)
		return fail(-EBADMSG, "the input is not JSON: %s", error.text);
	err = read_input(input, out);
	json_decref(input);
	return err;
}

void hook_input_free(struct hook_input *input)
{
	free(input->id);
	free(input->subject);
	free(input->failure);
}

json_t *hook_output(const struct hook_input *input, const char *text)
{
	/* Of a failed tool, Gemini CLI sends only the error. This replaces it with a longer one. */
	if (input->failure)
		return json_pack("{ss ss++}", "decision", "deny", "reason", input->failure, "\n\n",
				 text);
	return json_pack("{s{ssss}}", "hookSpecificOutput", "hookEventName", input->event,
			 "additionalContext", text);
}
