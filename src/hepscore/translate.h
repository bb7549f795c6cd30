/* A hep-score config as a suite, for the one runner. */
#pragma once

#include "hepscore/host.h"
#include "model/suite.h"

/* Whether ROOT is a hep-score config, and not a suite. */
bool hep_is_config(const YamlNode *root);

/* ROOT as an ordinary suite, for any engine, whose score is on the config's scale. NULL if it added an
 * error to PROBLEMS. */
YamlNode *hep_translate(const YamlNode *root, Problems *problems);

/* The suite that runs as hep-score does, in DIR. TIMEOUT is in seconds, or 0 for none. */
YamlNode *hep_drop_in_suite(const HepConfig *config, const HepHost *host, const char *dir, double timeout);

/* Those of WORKLOAD's engine_args that are for HOST's engine, or NULL. */
json_t *hep_engine_args(const HepConfig *config, const HepHost *host, const HepWorkload *workload);

/* Marks the workloads of SUITE that have `gpu: true`, so that the runner fails and retries an attempt that
 * ran on the CPU. The saved suite does not record this, so call it for a resumed run too. */
void hep_mark_gpu_workloads(const HepConfig *config, Suite *suite);

/* Which of the directories "tmp" and "unpack" that suite expects to find in DIR. */
bool hep_needs_tmp(const HepConfig *config);
bool hep_needs_unpack(const HepConfig *config);
