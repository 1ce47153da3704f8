/*
 * The input is what an agent gives to `reins hook`, and also the agent's settings. A call is
 * refused with a cause, or fits the daemon's limits and can be answered. The settings keep all that
 * they had once the hook is in them, and installing it again changes nothing.
 */
#include "base/error.h"
#include "cli/hook_formats.h"
#include "cli/hook_settings.h"
#include "client/client.h"
#include "support/fuzz.h"

static const char *const events[] = { "PreToolUse", "PostToolUse", NULL };

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	json_object_seed(1);
	return 0;
}

static void try_call(struct text input)
{
	_cleanup_(hook_input_free) struct hook_input call = { 0 };
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	json_auto_t *answer = NULL;

	buffer_add(&bytes, input);
	failure_set("%s", "");
	if (hook_input_parse(&bytes, &call) < 0) {
		require(*failure());
		return;
	}
	require(*call.id && strlen(call.id) <= MAX_TOOL_CALL);
	require(strlen(call.subject) <= MAX_TOOL_SUBJECT);
	answer = hook_output(&call, "refused");
	require(answer);
}

static json_t *parse(struct text text)
{
	text_take(&text, bom_size(text));
	return json_loadb(text.bytes, text.size, JSON_ALLOW_NUL, NULL);
}

/* Only the command of an earlier hook of reins may change. */
static bool is_kept(json_t *old, json_t *new)
{
	const char *key;
	json_t *value;

	if (!new || json_typeof(old) != json_typeof(new))
		return false;
	for (size_t i = 0; i < json_array_size(old); i++)
		if (!is_kept(json_array_get(old, i), json_array_get(new, i)))
			return false;
	json_object_foreach(old, key,
			    value) if (!is_kept(value, json_object_get(new, key))) return false;
	return json_is_array(old) || json_is_object(old) || json_equal(old, new) ||
	       strstr(json_string_value(old) ?: "", "/reins' hook");
}

static void try_settings(struct text input)
{
	_cleanup_(buffer_free) struct buffer merged = { 0 }, again = { 0 };
	json_auto_t *old = NULL, *new = NULL;

	failure_set("%s", "");
	if (hook_settings_merge(input, events, "/it's $a/reins", &merged) < 0) {
		require(*failure());
		return;
	}
	old = parse(input) ?: json_object();
	new = parse(buffer_text(&merged));
	require(is_kept(old, new));
	for (const char *const *event = events; *event; event++)
		require(json_array_size(json_object_get(json_object_get(new, "hooks"), *event)));
	require(hook_settings_merge(buffer_text(&merged), events, "/it's $a/reins", &again) == 0);
	require(text_equal(buffer_text(&merged), buffer_text(&again)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const struct text input = { (const char *)bytes, size };

	try_call(input);
	try_settings(input);
	return 0;
}
