/*
 * An upper bound on the tree's depth. Each operator or keyword of an expression may add a level.
 * Lists are flat, and so are chains of AND, OR and WHEN: of their items only the deepest counts.
 * UNION and JOIN chain across those items.
 */
#include "sql/weight.h"

#include "sql/limits.h"

enum {
	/* The levels that a group may add with no token that is counted, as for its AND and OR. */
	GROUP_LEVELS = 4,
	MAX_GROUPS = SQL_MAX_DEPTH / GROUP_LEVELS,
	PACKED_TOKEN_BYTES = 32,
};

/* A statement, or what is in parentheses, in brackets or between CASE and END. */
struct group {
	size_t opener; /* the index of its first token */
	bool is_case;
	u32 commas;
	u32 betweens; /* that still wait for their AND */
	u32 chain;
	u32 deepest_item;
	u32 item_levels;
	u32 item_deepest_group;
	/* `SET (a, b) = source` has the source in the tree once for each column. */
	u64 copies;
	u64 item_copies;
};

struct scale {
	struct group groups[MAX_GROUPS + 1];
	struct group *top;
	u32 depth;
	u32 bodies; /* BEGIN ATOMIC nests across semicolons */
	u64 tokens;
	u64 bytes;
};

static u32 larger(u32 one, u32 other)
{
	return one > other ? one : other;
}

static void end_item(struct group *group)
{
	group->deepest_item =
		larger(group->deepest_item, group->item_levels + group->item_deepest_group);
	group->item_levels = 0;
	group->item_deepest_group = 0;
}

static void open_group(struct scale *scale, size_t opener, bool is_case)
{
	u64 copies = scale->top->item_copies;

	*++scale->top = (struct group){
		.opener = opener, .is_case = is_case, .copies = copies, .item_copies = copies
	};
}

static void close_group(struct scale *scale)
{
	struct group *group = scale->top--, *outer = scale->top;

	end_item(group);
	/* `case` may have been a column's label, and then the chain is not its own. */
	if (group->is_case)
		outer->chain += group->chain;
	else
		group->deepest_item += group->chain;
	outer->item_deepest_group =
		larger(outer->item_deepest_group, group->deepest_item + GROUP_LEVELS);
}

static void close_cases(struct scale *scale)
{
	while (scale->top->is_case)
		close_group(scale);
}

static void end_statement(struct scale *scale)
{
	struct group *statement = scale->groups;

	while (scale->top != statement)
		close_group(scale);
	end_item(statement);
	scale->depth = larger(scale->depth, statement->chain + statement->deepest_item);
	*statement = (struct group){ .copies = 1, .item_copies = 1 };
}

static void close_parenthesis(struct scale *scale, const struct tokens *tokens, size_t at)
{
	size_t opener;
	u32 columns;
	u16 before;

	close_cases(scale);
	if (scale->top == scale->groups)
		return;
	opener = scale->top->opener;
	columns = scale->top->commas + 1;
	before = opener ? tokens->items[opener - 1].type : 0;
	close_group(scale);
	if ((before == TOKEN(SET) || before == ',') && at + 1 < tokens->count &&
	    tokens->items[at + 1].type == '=')
		scale->top->item_copies *= columns;
}

static void separate(struct scale *scale, u16 separator)
{
	close_cases(scale);
	end_item(scale->top);
	scale->top->commas++;
	scale->top->item_copies = scale->top->copies;
	if (separator == ';' && scale->top == scale->groups)
		end_statement(scale);
}

static void weigh_keyword(struct scale *scale, u16 type, size_t at)
{
	struct group *group = scale->top;

	group->item_levels++;
	if (type == TOKEN(CASE))
		open_group(scale, at, true);
	else if (type == TOKEN(END_P) && group->is_case)
		close_group(scale);
	else if (type == TOKEN(BETWEEN))
		group->betweens++;
	else if (type == TOKEN(AND) && group->betweens)
		group->betweens--;
	else if (type == TOKEN(AND) || type == TOKEN(OR) || type == TOKEN(WHEN))
		end_item(group);
	else if (type == TOKEN(JOIN))
		group->chain++;
	else if (type == TOKEN(ATOMIC))
		scale->bodies++;
	if (type == TOKEN(UNION) || type == TOKEN(INTERSECT) || type == TOKEN(EXCEPT)) {
		group->chain++;
		end_item(group);
	}
}

static void weigh(struct scale *scale, const struct tokens *tokens, size_t at)
{
	const struct token *token = &tokens->items[at];
	bool is_name = token->type == TOKEN(IDENT) || token->type == '.' ||
		       (token->keyword && at && token[-1].type == '.');

	scale->tokens += scale->top->item_copies;
	scale->bytes += scale->top->item_copies * (token->end - token->start + PACKED_TOKEN_BYTES);
	if (is_name || token_is_constant(token) || token->type == TOKEN(PARAM))
		return;
	if (token->type == '(' || token->type == '[')
		open_group(scale, at, false);
	else if (token->type == ')' || token->type == ']')
		close_parenthesis(scale, tokens, at);
	else if (token->type == ',' || token->type == ';')
		separate(scale, token->type);
	else
		weigh_keyword(scale, token->type, at);
}

const char *weight_fault(const struct tokens *tokens)
{
	_cleanup_(freep) struct scale *scale = xcalloc(1, sizeof(*scale));
	u64 depth;

	scale->top = scale->groups;
	end_statement(scale);
	for (size_t i = 0; i < tokens->count; i++) {
		weigh(scale, tokens, i);
		if (scale->top == &scale->groups[MAX_GROUPS])
			return SQL_TOO_DEEP;
		if (scale->tokens > SQL_MAX_PARSED_TOKENS)
			return "it has more than " SQL_LIMIT(
				SQL_MAX_PARSED_TOKENS) " tokens besides rows of plain values; split it";
	}
	end_statement(scale);
	depth = scale->depth + (u64)scale->bodies * GROUP_LEVELS;
	if (depth > SQL_MAX_DEPTH)
		return SQL_TOO_DEEP;
	if (depth * scale->bytes > SQL_MAX_DEPTH_TIMES_BYTES)
		return "its depth times its size is over " SQL_LIMIT(
			SQL_MAX_DEPTH_TIMES_BYTES) "; simplify it, or pass long values as parameters";
	return NULL;
}
