#include "policy/rule_keys.h"

#include "base/memory.h"

const char *const key_words[] = { "allow",  "deny",	 "kill",   "ask",     "after", "include",
				  "name",   "because",	 "path",   "program", "args",  "host",
				  "port",   "list",	 "socket", "method",  "url",   "aws",
				  "params", "statement", "table",  "except",  "type",  "label",
				  "carry",  "when",	 "unless", "by",      "under", "limit" };
static const struct vocabulary keys = { "key", key_words, ARRAY_SIZE(key_words), KEY_COUNT };

static node_t *later_of(node_t *one, node_t *other)
{
	return one->start_mark.index > other->start_mark.index ? one : other;
}

static int find_kind(const struct document *document, node_t *node, const struct entry *entries)
{
	int kind = -1;

	for (int key = 0; key < KEY_COUNT; key++) {
		if (!entries[key].key)
			continue;
		if (kind == KEY_INCLUDE)
			return document_fail(document, entries[key].key,
					     "'include' takes no other key, such as '%s'",
					     key_words[key]);
		if (key > KEY_INCLUDE)
			break;
		if (kind >= 0)
			return document_fail(document,
					     later_of(entries[kind].key, entries[key].key),
					     "a rule cannot have both '%s' and '%s'; start another "
					     "with '-'",
					     key_words[kind], key_words[key]);
		kind = key;
	}
	if (kind >= 0)
		return kind;
	if (entries[KEY_LABEL].key)
		return document_fail(document, entries[KEY_LABEL].key,
				     "'label' needs 'after', with the operations that set it, as "
				     "in 'after: read'");
	return document_fail(document, node,
			     "a rule needs one of 'allow', 'deny', 'ask', 'kill' and 'include', or "
			     "'label' with 'after'");
}

static int check_company(const struct document *document, const struct entry *entries,
			 enum key kind)
{
	node_t *label = entries[KEY_LABEL].key, *carry = entries[KEY_CARRY].key;
	node_t *limit = entries[KEY_LIMIT].key;

	if (kind == KEY_AFTER && !label)
		return document_fail(document, entries[kind].key,
				     "'after' needs 'label', with the name to set, as in 'label: "
				     "private'");
	if (kind != KEY_AFTER && label)
		return document_fail(document, label,
				     "a rule with '%s' sets no label; give 'label' a rule of its "
				     "own, with 'after', or write 'when' to test for it",
				     key_words[kind]);
	if (carry && !label)
		return document_fail(document, carry,
				     "'carry' belongs in the rule that sets the label, beside "
				     "'label' and 'after'");
	if (limit && kind != KEY_ALLOW)
		return document_fail(document, limit,
				     "only 'allow' takes a 'limit'; put it on an 'allow', and let "
				     "a later 'deny', 'ask' or 'kill' catch the excess");
	return 0;
}

int rule_keys_read(struct document *document, node_t *node, struct entry entries[KEY_COUNT])
{
	int kind = document_mapping(document, node, &keys, entries), err;

	if (kind >= 0)
		kind = find_kind(document, node, entries);
	if (kind < 0)
		return kind;
	err = check_company(document, entries, (enum key)kind);
	return err < 0 ? err : kind;
}
