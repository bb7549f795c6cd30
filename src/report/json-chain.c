/* A run and its retests, by schemas/chain.schema.json. */
#include "base/text.h"
#include "report/claims.h"
#include "report/json.h"
#include "report/report.h"

static json_t *run_json(const ChainRun *run)
{
    const Result *result = run->result;
    const RunHeader *header = &result->record->header;
    g_autofree char *started = text_date(header->start.started);
    return json_pack("{so so so ss ss so so sb}", "id", json_text(header->id), "follows",
                     json_text(json_text_at(result->record->suite->fleet.retest, "follows")), "path",
                     json_text(run->dir), "started", started, "verdict", verdict_name(result->verdict),
                     "acceptance", acceptance_json(result->acceptance), "flaw", json_text(run->flaw),
                     "narrowed", run->narrowed);
}

static json_t *id_json(const ChainRun *run)
{
    return json_text(run->result->record->header.id);
}

static json_t *outcome_json(const RetestOutcome *outcome)
{
    json_t *parts = json_array();
    EACH(const PartHistory, history, outcome->parts)
        json_array_append_new(parts,
                              json_pack("{so so so}", "before", part_json(history->before), "after",
                                        history->after ? part_json(history->after) : json_null(), "changed",
                                        history->known ? json_boolean(history->changed) : json_null()));
    return json_pack("{so sb so so so}", "run", id_json(outcome->run), "passed", outcome->passed, "reason",
                     json_text(outcome->why), "found",
                     outcome->again ? suspect_json(outcome->run->result, outcome->again, NULL) : json_null(),
                     "parts", parts);
}

static json_t *story_json(const Story *story)
{
    json_t *outcomes = json_array();
    EACH(const RetestOutcome, outcome, story->outcomes)
        json_array_append_new(outcomes, outcome_json(outcome));
    return json_pack("{ss so sb so so so}", "kind", suspect_kind_name(story->suspect->kind), "name",
                     json_text(story->suspect->name), "cleared", story->settled, "run", id_json(story->run),
                     "found", suspect_json(story->run->result, story->suspect, NULL), "retests", outcomes);
}

char *report_chain_json(const Chain *chain)
{
    json_t *runs = json_array(), *stories = json_array(), *accepted_on_retest = json_array();
    EACH(const ChainRun, run, chain->runs)
        json_array_append_new(runs, run_json(run));
    EACH(const Story, story, chain->stories)
        json_array_append_new(stories, story_json(story));
    EACH(const char, name, chain->accepted_on_retest)
        json_array_append_new(accepted_on_retest, json_text(name));
    json_auto_t *object =
        json_pack("{si ss so so so so so}", "format", RUN_FORMAT, "verdict", verdict_name(chain->verdict),
                  "acceptance", acceptance_json(chain->acceptance), "after_retest", accepted_on_retest,
                  "claims", claims_json(chain->claims), "runs", runs, "suspects", stories);
    return json_format(object, STYLE_PRETTY);
}
