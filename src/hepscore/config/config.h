/* A hep-score config, checked and hashed as one of its releases would (docs/hep-score.md). */
#pragma once

#include "base/data/yaml-node.h"

typedef enum { HEP_ANY, HEP_PRE_1, HEP_1_5, HEP_2_0 } HepRelease;
extern const char *const hep_release_names[];

extern const char *const hep_engines[];
extern const char *const hep_schemes[]; /* in order of preference */

/* What the command line and the machine add to a config. */
typedef struct {
    HepRelease release;
    const char *engine, *scheme, *registry; /* may be NULL */
    long ncores;                            /* -1 if not given */
    bool clean, clean_files, userns;
    bool portable; /* prefer docker://, which every engine can pull */
    int cores;     /* the size of the affinity mask */
    const char *arch;
    const char *const *engine_args; /* may be NULL */
    const char *power_command;      /* may be NULL */
    long threads;                   /* the most CPUs to load, or 0 */
    const char *slot;               /* the batch system's variable that THREADS comes from, or NULL */
} HepChoices;

typedef struct {
    const char *name;
    const char *folder;  /* the directory of its runs */
    const char *image;   /* as the engine is given it */
    const char *summary; /* a pattern, relative to a run */
    const char *const *args;
    json_t *engine_args; /* arrays of words, by the engine's name; never NULL */
    json_t *references;  /* from each sub-score to a number above 0; never empty */
    double weight;
    bool gpu;
} HepWorkload;

typedef struct {
    HepRelease release; /* never HEP_ANY */
    const char *name, *engine, *registry;
    const char *power_command; /* may be NULL */
    bool docker;
    long repetitions, retries, ncores;
    double scaling;
    bool continue_fail, clean, clean_files, userns;
    GPtrArray *workloads; /* of HepWorkload; never empty */
    const char *hash;
    json_t *echo; /* the copy of the config that goes into the result file */
    Pool *pool;
} HepConfig;

/* The mapping under ROOT's top-level key, or NULL after a problem. */
const YamlNode *hep_config_body(const YamlNode *root, HepRelease release, Problems *problems);

/* Returns 2.0 if no earlier release would accept ROOT, and otherwise 1.5. */
HepRelease hep_config_release(const YamlNode *root);

/* NULL if it added an error to PROBLEMS. */
HepConfig *hep_config_read(const YamlNode *root, const HepChoices *choices, Problems *problems);

void hep_config_free(HepConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HepConfig, hep_config_free)
