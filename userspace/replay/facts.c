#include "replay/facts.h"

enum {
	MAX_NAME_BYTES = 256 << 20,
};

struct formatted endpoint_name(const struct event *event)
{
	struct formatted name;

	(void)snprintf(name.text, sizeof(name.text), "%u %.41s", event->port,
		       event_address(event).text);
	return name;
}

struct fact facts_about(const struct facts *facts, struct text name)
{
	uint32_t number = dictionary_find(&facts->names, name);

	return number ? facts->list[number - 1] : (struct fact){ 0 };
}

/* It lasts until the next call. What finds no room is forgotten. */
static struct fact *fact_for(struct facts *facts, struct text name)
{
	static struct fact forgotten;
	uint32_t number = facts->names.bytes.size < MAX_NAME_BYTES
				  ? dictionary_add(&facts->names, name)
				  : dictionary_find(&facts->names, name);

	if (number > facts->count)
		array_push(facts->list, facts->count, (struct fact){ 0 });
	return number ? &facts->list[number - 1] : &forgotten;
}

static void learn_folders_above(struct facts *facts, struct text path)
{
	for (const char *slash; path.size && (slash = memrchr(path.bytes, '/', path.size));) {
		struct fact *fact;

		path.size = (size_t)(slash - path.bytes);
		fact = fact_for(facts, path);
		if (fact->kind == FILE_FOLDER)
			return;
		fact->was_folder |= fact->kind == FILE_UNKNOWN;
		fact->kind = FILE_FOLDER;
		fact->exists = true;
	}
}

static void learn_kind(struct facts *facts, struct text path, enum file_kind kind)
{
	struct fact *fact = fact_for(facts, path);

	fact->kind = (u8)kind;
	fact->exists = true;
}

static void learn_effect(struct facts *facts, const struct event *event)
{
	switch (event->op) {
	case REINS__V1__OP__OP_CREATE:
	case REINS__V1__OP__OP_WRITE:
		learn_kind(facts, event->path, FILE_PLAIN);
		break;
	case REINS__V1__OP__OP_MKDIR:
		learn_kind(facts, event->path, FILE_FOLDER);
		break;
	case REINS__V1__OP__OP_SYMLINK:
		learn_kind(facts, event->path, FILE_SYMLINK);
		break;
	case REINS__V1__OP__OP_LISTEN:
		learn_kind(facts, event->path, FILE_SOCKET);
		break;
	case REINS__V1__OP__OP_LINK:
	case REINS__V1__OP__OP_RENAME:
		learn_kind(facts, event->to, facts_about(facts, event->path).kind);
		learn_folders_above(facts, event->to);
		fact_for(facts, event->path)->exists = event->op == REINS__V1__OP__OP_LINK;
		break;
	case REINS__V1__OP__OP_DELETE:
		fact_for(facts, event->path)->exists = false;
		break;
	default:
		break;
	}
}

void facts_learn(struct facts *facts, const struct event *event)
{
	if (event_is_gateways(event))
		fact_for(facts, text_of(endpoint_name(event).text))->was_relayed = true;
	if (event->addrs.size)
		fact_for(facts, event->host)->was_looked_up = true;
	if (!event->verdict || !event->path.size || event->truncated)
		return;
	learn_folders_above(facts, event->path);
	if (event_is_held(event))
		fact_for(facts, event->path)->was_asked = true;
	if (event_went_ahead(event))
		learn_effect(facts, event);
}

void facts_free(struct facts *facts)
{
	dictionary_free(&facts->names);
	free(facts->list);
	*facts = (struct facts){ 0 };
}
