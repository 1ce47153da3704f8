/*
 * Random file operations, for a real run:
 *
 *   churn populate SEED ROOT
 *   churn agent SEED ROOT         for each line of input a raid, "raided", operations, "done"
 *   churn person SEED ROOT TWIN
 *   churn describe 0 ROOT
 */
#include "support/churn.h"

enum {
	OPERATIONS = 25,
};

static void be_agent(struct churn *churn)
{
	char line[16];

	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin)) {
		churn_raid(churn);
		puts("raided");
		for (int i = 0; i < OPERATIONS; i++)
			churn_as_agent(churn);
		puts("done");
	}
}

int main(int argc, char **argv)
{
	const char *role = argc < 4 ? "" : argv[1];
	struct churn churn = { 0 };

	if (*role)
		churn = (struct churn){ .root = argv[3], .seed = strtoull(argv[2], NULL, 10) };
	if (strcmp(role, "populate") == 0) {
		churn_populate(&churn);
	} else if (strcmp(role, "agent") == 0) {
		be_agent(&churn);
	} else if (strcmp(role, "person") == 0 && argc == 5) {
		for (int i = 0; i < OPERATIONS; i++)
			churn_as_person(&churn, argv[4]);
	} else if (strcmp(role, "describe") == 0) {
		_cleanup_(freep) char *description = describe_tree(churn.root);

		(void)fputs(description, stdout);
	} else {
		(void)fputs("usage: churn populate|agent|person|describe SEED ROOT [TWIN]\n",
			    stderr);
		return 2;
	}
	return 0;
}
