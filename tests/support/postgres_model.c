#include "support/postgres_model.h"

#include <arpa/inet.h>

#define ERROR_OF(sqlstate) ((struct text){ "C" sqlstate "\0", sizeof("C" sqlstate "\0") })

enum {
	HEAD_SIZE = 5,
	NAME_LENGTH = 63,
	MAX_DEPTH = 20,
};

struct model_name {
	char text[NAME_LENGTH + 1];
	struct sql_statement *statement; /* NULL for an empty text */
};

static void answer(struct model *model, char type, struct text body)
{
	u32 length = htonl((u32)(sizeof(length) + body.size));

	buffer_append(&model->output, &type, 1);
	buffer_add(&model->output, text_of_value(&length));
	buffer_add(&model->output, body);
}

/* The functions below return whether they succeeded, and have reported it if not. */
static bool report(struct model *model, char type)
{
	answer(model, type, (struct text){ 0 });
	return true;
}

static bool reject(struct model *model, struct text error)
{
	answer(model, 'E', error);
	return false;
}

static struct model_name *find(const struct model_names *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (!strncmp(names->items[i].text, name, NAME_LENGTH))
			return &names->items[i];
	return NULL;
}

/* NULL stands for all. */
static void forget(struct model_names *names, const char *name)
{
	for (size_t i = names->count; i--;) {
		if (name && strncmp(names->items[i].text, name, NAME_LENGTH) != 0)
			continue;
		sql_statement_release(names->items[i].statement);
		names->items[i] = names->items[--names->count];
	}
}

static bool define(struct model *model, struct model_names *names, const char *name,
		   struct sql_statement *statement)
{
	struct model_name made = { 0 };

	if (!*name)
		forget(names, name);
	if (find(names, name))
		return reject(model, ERROR_OF("42P05"));
	memcpy(made.text, name, strnlen(name, NAME_LENGTH));
	made.statement = statement ? sql_statement_hold(statement) : NULL;
	array_push(names->items, names->count, made);
	return true;
}

static bool perform(struct model *model, const struct sql_statement *statement, int depth);

static bool perform_named(struct model *model, const struct model_names *names, const char *name,
			  int depth)
{
	const struct model_name *found = find(names, name ?: "");
	struct sql_statement *statement;
	bool has_succeeded;

	if (!found || !found->statement || depth == MAX_DEPTH)
		return reject(model, ERROR_OF("26000"));
	statement = sql_statement_hold(found->statement);
	has_succeeded = perform(model, statement, depth + 1);
	sql_statement_release(statement);
	return has_succeeded;
}

static bool perform(struct model *model, const struct sql_statement *statement, int depth)
{
	struct model_names *names =
		statement->handling >= HANDLING_DECLARE ? &model->portals : &model->prepared;

	if (strstr(statement->sql, "broken"))
		return reject(model, ERROR_OF("42P01"));
	for (size_t i = 0; i < statement->effect_count; i++)
		model->kinds |= statement->effects[i].kinds;
	switch (statement->handling) {
	case HANDLING_PREPARE:
	case HANDLING_DECLARE:
		return define(model, names, statement->name ?: "", statement->inner);
	case HANDLING_EXECUTE:
	case HANDLING_FETCH:
		return statement->only_plans || perform_named(model, names, statement->name, depth);
	case HANDLING_DISCARD:
		forget(&model->prepared, NULL);
		forget(&model->portals, NULL);
		return true;
	case HANDLING_DEALLOCATE:
	case HANDLING_CLOSE:
		forget(names, statement->name);
		return true;
	default:
		return true;
	}
}

static bool show(struct model *model, const struct sql_statement *statement)
{
	static const char on[] = "\0\1\0\0\0\2on", utf8[] = "\0\1\0\0\0\4UTF8";

	answer(model, 'D',
	       strstr(statement->sql, "encoding") ? (struct text){ utf8, sizeof(utf8) - 1 }
						  : (struct text){ on, sizeof(on) - 1 });
	return report(model, 'C');
}

static bool run(struct model *model, const struct sql_statement *statement)
{
	if (!perform(model, statement, 0))
		return false;
	if (strstr(statement->sql, "late"))
		return reject(model, ERROR_OF("57014"));
	if (starts_with(statement->sql, "SHOW"))
		return show(model, statement);
	model->is_copying = starts_with(statement->sql, "COPY ");
	return report(model, model->is_copying ? 'G' : 'C');
}

static bool become_ready(struct model *model)
{
	forget(&model->portals, NULL);
	sql_script_free(&model->script);
	model->is_skipping = model->is_in_query = false;
	answer(model, 'Z', text_of("I"));
	return true;
}

static bool continue_query(struct model *model)
{
	while (!model->is_copying && model->next < model->script.count)
		if (!run(model, model->script.statements[model->next++]))
			return false;
	return model->is_copying || become_ready(model);
}

static bool parses(struct model *model, const char *sql, struct sql_script *out)
{
	sql_parse(text_of(sql), out);
	for (size_t i = 0; i < out->count; i++)
		if (out->statements[i]->fault || strstr(sql, "SELECT * /*"))
			return reject(model, ERROR_OF("42601"));
	return true;
}

static bool take_query(struct model *model, const char *sql)
{
	forget(&model->prepared, "");
	forget(&model->portals, "");
	model->is_in_query = true;
	model->next = 0;
	if (!parses(model, sql, &model->script))
		return false;
	if (!model->script.count)
		report(model, 'I');
	return continue_query(model);
}

static bool take_parse(struct model *model, const char *name, const char *sql)
{
	_cleanup_(sql_script_free) struct sql_script script = { 0 };

	if (!*name)
		forget(&model->prepared, name);
	if (!parses(model, sql, &script))
		return false;
	if (script.count > 1)
		return reject(model, ERROR_OF("42601"));
	return define(model, &model->prepared, name, script.count ? script.statements[0] : NULL) &&
	       report(model, '1');
}

static bool take_bind(struct model *model, const char *portal, const char *source)
{
	const struct model_name *found = find(&model->prepared, source);

	if (!found)
		return reject(model, ERROR_OF("26000"));
	return define(model, &model->portals, portal, found->statement) && report(model, '2');
}

static bool take_execute(struct model *model, const char *portal)
{
	const struct model_name *found = find(&model->portals, portal);
	struct sql_statement *statement;
	bool has_succeeded;

	if (!found || !found->statement)
		return found ? report(model, 'I') : reject(model, ERROR_OF("34000"));
	statement = sql_statement_hold(found->statement);
	has_succeeded = run(model, statement);
	sql_statement_release(statement);
	return has_succeeded;
}

static bool take_in_copy(struct model *model, char type)
{
	if (type == 'd' || type == 'H' || type == 'S')
		return true;
	model->is_copying = false;
	if (type != 'c')
		return reject(model, ERROR_OF("57014"));
	report(model, 'C');
	return !model->is_in_query || continue_query(model);
}

/* The gateway has checked that the body has the strings of its type. */
static bool take(struct model *model, char type, const char *body)
{
	if (model->is_copying)
		return take_in_copy(model, type);
	if (model->is_skipping && type != 'S')
		return true;
	switch (type) {
	case 'Q':
		return take_query(model, body);
	case 'P':
		return take_parse(model, body, strchr(body, 0) + 1);
	case 'B':
		return take_bind(model, body, strchr(body, 0) + 1);
	case 'E':
		return take_execute(model, body);
	case 'C':
		forget(*body == 'S' ? &model->prepared : &model->portals, body + 1);
		return report(model, '3');
	case 'D':
		return report(model, 'n');
	case 'F':
		return report(model, 'V') && become_ready(model);
	case 'S':
		return become_ready(model);
	default:
		return true;
	}
}

bool model_step(struct model *model)
{
	struct buffer *input = &model->input;
	size_t size;
	u32 length;

	if (input->size < HEAD_SIZE)
		return false;
	memcpy(&length, input->bytes + 1, sizeof(length));
	size = 1 + (size_t)ntohl(length);
	if (input->size < size)
		return false;
	if (!take(model, *input->bytes, input->bytes + HEAD_SIZE)) {
		model->is_skipping = true;
		if (model->is_in_query)
			become_ready(model);
	}
	input->size -= size;
	memmove(input->bytes, input->bytes + size, input->size);
	return true;
}

void model_free(struct model *model)
{
	forget(&model->prepared, NULL);
	forget(&model->portals, NULL);
	free(model->prepared.items);
	free(model->portals.items);
	sql_script_free(&model->script);
	buffer_free(&model->input);
	buffer_free(&model->output);
}
