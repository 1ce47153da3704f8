#include "replay/findings.h"

#include "policy/refusals.h"
#include "query/describe.h"

enum {
	MAX_FINDINGS = 100000,
};

bool finding_has_new_rule(const struct finding *finding)
{
	return finding->after.rule || finding->after.refusal;
}

struct text finding_rule(const struct finding *finding)
{
	if (finding->after.refusal)
		return text_of(refusals[finding->after.refusal].rule);
	return finding->after.rule ? text_of(finding->after.rule->name) : finding->event->rule;
}

static void spell_group(struct buffer *out, const struct finding *finding)
{
	out->size = 0;
	buffer_printf(out, "%d%s:", finding_has_new_rule(finding), finding->doubt ?: "");
	buffer_add(out, finding_rule(finding));
}

void findings_add(struct findings *findings, const struct event *event, struct finding finding)
{
	const u8 particulars[] = { 0,
				   (u8)finding.before.verdict,
				   (u8)finding.before.would,
				   (u8)finding.after.verdict,
				   (u8)finding.after.would,
				   (u8)finding.proviso,
				   (u8)event->op };
	struct buffer *key = &findings->key;
	size_t bytes = 0, general;
	uint32_t number;

	finding.event = (struct event *)event;
	spell_group(key, &finding);
	buffer_add(key, text_of_value(&particulars));
	general = key->size;
	buffer_add(key, event->rule);
	describe_target(key, event, NULL);
	finding.is_rest = findings->count >= MAX_FINDINGS &&
			  !dictionary_find(&findings->keys, buffer_text(key));
	number = dictionary_add(&findings->keys,
				(struct text){ key->bytes, finding.is_rest ? general : key->size });
	if (number > findings->count) {
		finding.event = event_copy(event, &bytes);
		array_push(findings->list, findings->count, finding);
	}
	findings->list[number - 1].count++;
}

static int compare_numbers(uint64_t one, uint64_t other)
{
	return (one > other) - (one < other);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *one = left, *other = right;

	return compare_numbers(one->doubt != NULL, other->doubt != NULL) ?:
	       compare_numbers(one->group, other->group) ?:
		       compare_numbers(one->event->seq, other->event->seq);
}

void findings_sort(struct findings *findings)
{
	_cleanup_(freep) uint64_t *firsts = xcalloc(findings->count + 1, sizeof(*firsts));
	size_t kept = 0;

	dictionary_clear(&findings->keys);
	for (size_t i = 0; i < findings->count; i++) {
		struct finding finding = findings->list[i];
		uint64_t *first;

		if (!finding.count) {
			free(finding.event);
			continue;
		}
		*(finding.doubt ? &findings->undecidable : &findings->changed) += finding.count;
		spell_group(&findings->key, &finding);
		first = &firsts[dictionary_add(&findings->keys, buffer_text(&findings->key))];
		finding.group = *first = *first ?: finding.event->seq;
		findings->list[kept++] = finding;
	}
	findings->count = kept;
	if (kept)
		qsort(findings->list, kept, sizeof(*findings->list), compare_findings);
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		free(findings->list[i].event);
	free(findings->list);
	dictionary_free(&findings->keys);
	buffer_free(&findings->key);
	*findings = (struct findings){ 0 };
}
