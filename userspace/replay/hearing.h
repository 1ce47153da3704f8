/*
 * An event leaves some facts out, such as whether a file was also opened for reading. So it is
 * judged once for each way in which it can be read, and is in doubt if they disagree.
 */
#pragma once

#include "portable.h"
#include "replay/judge.h"

struct hearing {
	const struct compiled_policy *policy;
	const struct tables *tables;
	const struct event *event;
	const struct backdrop *backdrop;
	struct matcher *matcher;
	struct tools granted;
	enum refusal refusal; /* of the reading in hand */

	struct judgment recorded;
	struct ruling ruling;
	const char *lack;
	unsigned closeness; /* of the best reading so far; 0 before the first */
	bool has_other;
};

/* Each reading lies between hearing_begin() and one of the next two. */
struct matcher *hearing_begin(struct hearing *hearing);
/* `lack` is what the record would need to tell this reading from the first, or NULL. */
void hearing_consider(struct hearing *hearing, const char *lack);
/* For one that is so rare that it counts only if it explains a recorded refusal. */
void hearing_consider_remote(struct hearing *hearing);
/* Any verdict is possible. `rule` may be NULL. */
void hearing_give_up(struct hearing *hearing, const Rule *rule, const char *lack);
void hearing_refuse(struct hearing *hearing, enum refusal refusal);
/* The rule for this right that has the name of the one which refused the event, or NULL. */
const Rule *hearing_namesake(const struct hearing *hearing, enum right right);

/* Text that is too long is cut. */
void path_text_set(struct path_text *out, struct text text);
void position_of_path(const struct tables *tables, struct position *out, struct text path,
		      bool is_directory);
void hearing_judge(struct hearing *hearing, const struct position *position, enum right right);

void hear_file(struct hearing *hearing);
void hear_socket(struct hearing *hearing);
void hear_move(struct hearing *hearing);
void hear_program(struct hearing *hearing);
void hear_request(struct hearing *hearing);
void hear_query(struct hearing *hearing);
