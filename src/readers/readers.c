#include "readers/readers.h"

#include "base/quantity.h"
#include "base/text.h"
#include "readers/match.h"
#include "readers/summary.h"

static const Reader *const readers[] = { &reader_summary, &reader_flat_summary };

const char **reader_names(void)
{
    const char **names = g_new0(const char *, G_N_ELEMENTS(readers) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        names[i] = readers[i]->name;
    return names;
}

/* With none named, a summary is read if the workload owes one or has left one. */
static const Reader *choose_reader(const Evidence *evidence)
{
    const Workload *workload = evidence->workload;
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (text_is(readers[i]->name, workload->reader))
            return readers[i];
    bool owed = workload->builtin;
    EACH(const Metric, metric, workload->metrics)
        owed |= !metric->match && !usage_metric(metric->name);
    return owed || summary_exists(evidence) ? &reader_summary : NULL;
}

static bool read_match(const Evidence *evidence, const Metric *metric, Attempt *attempt, Error **err)
{
    g_autoptr(GRegex) regex = match_compile(metric->match, err);
    g_autofree char *found = NULL;
    double value;
    if (!regex || !match_last(evidence->log, regex, &found, err))
        return false;
    if (!found) {
        error_set(err, "no line of the output matches '%s'", metric->match);
        return error_hint(err, "compare the pattern with the log");
    }
    if (!number_parse(g_strstrip(found), &value, err))
        return error_hint(err,
                          "make the group in '%s' take only the number, which needs a decimal point and no "
                          "thousands separators (LC_ALL: C in env may help)",
                          metric->match);
    attempt_add_sample(attempt, metric->name, value, NULL);
    return true;
}

static bool read_declared(const Evidence *evidence, const Metric *metric, Attempt *attempt, Error **err)
{
    if (metric->match && !read_match(evidence, metric, attempt, err))
        return false;
    const Sample *sample = attempt_sample(attempt, metric->name);
    if (!sample) {
        error_set(err, "it was not measured");
        return error_hint(err, "with shim: false, only wall_time is known of a container");
    }
    if (metric->reference && sample->value <= 0) {
        error_set(err, "expected a number above zero, since it is part of the score, found %s",
                  number_exact(sample->value).text);
        return error_hint(err, "see the log for why the workload did no work");
    }
    return true;
}

void readers_collect(const Evidence *evidence, Attempt *attempt, json_t *facts)
{
    g_autoptr(Error) err = NULL;
    const Reader *reader = choose_reader(evidence);
    if (reader)
        reader->read(evidence, attempt, facts, &err);
    EACH(const Metric, metric, evidence->workload->metrics)
        if (!err && !read_declared(evidence, metric, attempt, &err))
            error_prefix(&err, "metric '%s'", metric->name);
    if (err)
        attempt_fail_with(attempt, OUTCOME_FAILED, err);
}
