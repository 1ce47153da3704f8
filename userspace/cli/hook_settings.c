#include "cli/hook_settings.h"

#include <jansson.h>

#include "base/error.h"

/* If reins is gone or too old, the shell's status would have some agents block every tool. */
#define COMMAND_END "' hook || true"
#define EXTENSION_HEAD "// Written by `reins hook install pi`."

enum {
	SHORT_DIGITS = 15,
	EXACT_DIGITS = 17,
	DEFAULT_INDENT = 2,
};

/* CommonJS, which pi loads without transpiling it. */
static const char extension[] =
	"const { execFile } = require(\"node:child_process\");\n"
	"\n"
	"const hook = (hook_event_name, { toolCallId: tool_use_id, input: tool_input }) =>\n"
	"  new Promise((resolve) => {\n"
	"    const { stdin } = execFile(reins, [\"hook\"], (error, output) => resolve(output));\n"
	"    stdin.on(\"error\", () => {});\n"
	"    stdin.end(JSON.stringify({ hook_event_name, tool_use_id, tool_input }));\n"
	"  })\n"
	"    .then((output) => JSON.parse(output).hookSpecificOutput?.additionalContext)\n"
	"    .catch(() => {}); // pi blocks the tool if a handler throws\n"
	"\n"
	"module.exports = (pi) => {\n"
	"  pi.on(\"tool_call\", async (event) => void (await hook(\"PreToolUse\", event)));\n"
	"  pi.on(\"tool_result\", async (event) => {\n"
	"    const text = await hook(\"PostToolUse\", event);\n"
	"    if (text) return { content: [...event.content, { type: \"text\", text }] };\n"
	"  });\n"
	"};\n";

int hook_extension_make(struct text old, const char *program, struct buffer *out)
{
	json_auto_t *path = json_string(program);
	_cleanup_(freep) char *literal = xchecked(json_dumps(path, JSON_ENCODE_ANY));

	if (old.size && !text_starts_with(old, EXTENSION_HEAD))
		return fail(-EEXIST, "reins did not write it; give it another name first");
	buffer_printf(out, EXTENSION_HEAD "\nconst reins = %s;\n%s", literal, extension);
	return 0;
}

static char *make_command(const char *program)
{
	struct buffer command = { 0 };

	buffer_printf(&command, "'");
	for (const char *at = program; *at; at++)
		if (*at == '\'')
			buffer_printf(&command, "'\\''");
		else if (*at == '$') /* Gemini CLI replaces $NAME even within quotes */
			buffer_printf(&command, "$''");
		else
			buffer_append(&command, at, 1);
	buffer_printf(&command, COMMAND_END);
	return command.bytes;
}

/* Perhaps from a reins in another folder. */
static bool is_ours(const json_t *hook, const char *wanted)
{
	const char *command = json_string_value(json_object_get(hook, "command")) ?: "";
	const char *end = strstr(command, "/reins" COMMAND_END);

	return strcmp(command, wanted) == 0 ||
	       (*command == '\'' && end && strcmp(end, "/reins" COMMAND_END) == 0);
}

static void add_hook(json_t *groups, const char *command)
{
	for (size_t i = 0; i < json_array_size(groups); i++) {
		const json_t *hooks = json_object_get(json_array_get(groups, i), "hooks");

		for (size_t k = 0; k < json_array_size(hooks); k++) {
			if (!is_ours(json_array_get(hooks, k), command))
				continue;
			json_object_set_new(json_array_get(hooks, k), "command",
					    json_string(command));
			return;
		}
	}
	/* With no matcher, it is for every tool. */
	json_array_append_new(
		groups, json_pack("{s[{ssss}]}", "hooks", "type", "command", "command", command));
}

static json_t *get_or_make(json_t *object, const char *key, json_t *(*make)(void))
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, make());
	return json_object_get(object, key);
}

static int add_hooks(json_t *settings, const char *const *events, const char *command)
{
	json_t *hooks = get_or_make(settings, "hooks", json_object);

	if (!json_is_object(hooks))
		return fail(-EINVAL, "it, or its \"hooks\", is not a JSON object; correct that");
	for (; *events; events++) {
		json_t *groups = get_or_make(hooks, *events, json_array);

		if (!json_is_array(groups))
			return fail(-EINVAL, "its hooks.%s is not a list; correct that", *events);
		add_hook(groups, command);
	}
	return 0;
}

static int parse(const char *text, json_t **out)
{
	json_error_t error = { 0 };

	*out = text[strspn(text, " \t\r\n")]
		       ? json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error)
		       : json_object();
	if (*out)
		return 0;
	if (error.position > 0 && text[error.position - 1] == '/')
		return fail(-EBADMSG,
			    "line %d has a comment, which would be lost; take the comments "
			    "out, install the hook, and put them back",
			    error.line);
	return fail(-EBADMSG, "line %d is not valid JSON (%s); correct that", error.line,
		    error.text);
}

/* Jansson would write 0.1 as 0.10000000000000001, which only some other numbers need. */
static char *dump(const json_t *settings)
{
	char *text =
		xchecked(json_dumps(settings, JSON_INDENT(1) | JSON_REAL_PRECISION(SHORT_DIGITS)));
	json_auto_t *again = json_loads(text, JSON_ALLOW_NUL, NULL);

	if (json_equal(settings, again))
		return text;
	free(text);
	return xchecked(json_dumps(settings, JSON_INDENT(1) | JSON_REAL_PRECISION(EXACT_DIGITS)));
}

/* With the indentation and the line ends that `model` has. */
static void write_like(const char *model, const json_t *settings, struct buffer *out)
{
	_cleanup_(freep) char *text = dump(settings);
	const char *second_line = model + strcspn(model, "\n") + !!strchr(model, '\n');
	struct text indent = { second_line, strspn(second_line, " \t") };
	char *rest;

	if (!indent.size)
		indent = (struct text){ "  ", DEFAULT_INDENT };
	for (const char *line = strtok_r(text, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		for (; *line == ' '; line++)
			buffer_add(out, indent);
		buffer_printf(out, "%s%s", line, strstr(model, "\r\n") ? "\r\n" : "\n");
	}
}

int hook_settings_merge(struct text old, const char *const *events, const char *program,
			struct buffer *out)
{
	_cleanup_(freep) char *command = make_command(program), *whole = text_to_string(old);
	const char *text = whole + bom_size(old);
	json_auto_t *settings = NULL, *before = NULL;
	int err = strlen(whole) == old.size ? parse(text, &settings)
					    : fail(-EBADMSG, "it is not UTF-8 text; convert it");

	if (err < 0)
		return err;
	before = json_deep_copy(settings);
	err = add_hooks(settings, events, command);
	if (err < 0)
		return err;
	if (json_equal(before, settings)) {
		buffer_add(out, old);
		return 0;
	}
	buffer_append(out, whole, (size_t)(text - whole));
	write_like(text, settings, out);
	return 0;
}
