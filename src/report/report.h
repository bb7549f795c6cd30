/* A result, in each format. Every function returns text that the caller frees. DIR is the run's directory, as
 * the user would type it. */
#pragma once

#include "model/chain.h"
#include "model/comparison.h"
#include "model/result.h"

/* A format is a function report_NAME, and a row here with the ending of its files. Only
 * report_hardware can return NULL, which it does if no figure passed. */
#define REPORT_FORMATS(X)                                                                                    \
    X(text, ".txt")                                                                                          \
    X(html, ".html")                                                                                         \
    X(json, ".json")                                                                                         \
    X(ndjson, ".ndjson")                                                                                     \
    X(csv, ".csv") X(markdown, ".md") X(junit, ".xml") X(prometheus, ".prom") X(hardware, ".yaml")

typedef char *ReportWriter(const Result *result, const char *dir);

#define DECLARE_WRITER(name, ending) ReportWriter report_##name;
REPORT_FORMATS(DECLARE_WRITER)

char *report_terminal(const Result *result, const char *dir, bool colour); /* the text, perhaps in colour */

/* A run and its retests as one document. */
#define CHAIN_FORMATS(X) X(text) X(html) X(json) X(markdown)

typedef char *ChainWriter(const Chain *chain);

#define DECLARE_CHAIN_WRITER(name) ChainWriter report_chain_##name;
CHAIN_FORMATS(DECLARE_CHAIN_WRITER)

char *report_chain_terminal(const Chain *chain, bool colour);

char *report_comparison_text(const Comparison *comparison);
char *report_comparison_html(const Comparison *comparison);
char *report_comparison_json(const Comparison *comparison);

/* What run_describe found, for people; or as YAML documents if the engine gave manifests. */
char *report_dry_run(const Suite *suite, const json_t *cases, double seconds);
