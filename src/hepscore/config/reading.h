/* Helpers for the files that read a config. The field tables of base/ cannot be used, because a config's
 * values must have the types that PyYAML gives them, and its unknown keys must be kept. */
#pragma once

#include "hepscore/config/config.h"

typedef struct {
    HepConfig *config;
    const HepChoices *choices;
    const char *scheme; /* from the flag or the options; may be NULL */
    bool addarch;
    json_t *engine_args; /* those of the options and the settings, which every workload gets */
    Pool *pool;
    Problems *problems;
} HepReading;

typedef enum { KEY_OPTIONAL, KEY_REQUIRED } Presence;

/* Each reads KEY of MAP. It returns NULL, 0 or false if the key is absent, or after reporting a wrong
 * value. */
const YamlNode *hep_read_map(HepReading *reading, const YamlNode *map, const char *key, Presence presence);
const char *hep_read_text(HepReading *reading, const YamlNode *map, const char *key, Presence presence);
const char *hep_read_choice(HepReading *reading, const YamlNode *map, const char *key,
                            const char *const *choices, Presence presence);
long hep_read_count(HepReading *reading, const YamlNode *map, const char *key, long least, Presence presence);
bool hep_read_flag(HepReading *reading, const YamlNode *map, const char *key);

/* Reads a finite number that has the given SIGN, or returns FALLBACK. A string that contains a number is
 * accepted. */
typedef enum { ABOVE_ZERO, ZERO_OR_MORE } Sign;
double hep_read_number(HepReading *reading, const YamlNode *map, const char *key, Sign sign, double fallback);

/* Returns the URI that the engine should use, chosen from those under MAP's "registry". */
const char *hep_read_registry(HepReading *reading, const YamlNode *map);

/* Checks that the scalar NODE has only the characters that a registry's path may have, and reports it if
 * not. */
bool hep_check_path(HepReading *reading, const char *key, const YamlNode *node);

/* Warns of each key of MAP that looks like a misspelling of one of KNOWN. */
void hep_warn_of_typos(HepReading *reading, const YamlNode *map, const char *const *known);

/* These return a copy of MAP, owned by the pool, in which KEY is set to TEXT or VALUE. hep_with takes
 * ownership of VALUE. */
const YamlNode *hep_with_text(HepReading *reading, const YamlNode *map, const char *key, const char *text);
const YamlNode *hep_with(HepReading *reading, const YamlNode *map, const char *key, YamlNode *value);

/* Appends MAP's "engine_args" to TABLE, which has an array of words for each engine. MAP may be NULL. */
void hep_read_engine_args(HepReading *reading, const YamlNode *map, json_t *table);

/* Returns the table of engine arguments for the workload MAP: those for all workloads, its own, and the
 * command line's. The pool owns it. */
json_t *hep_engine_args_of(HepReading *reading, const YamlNode *map);

/* Adds the workload KEY of BENCHMARKS to the config, and returns its mapping as it is hashed. */
const YamlNode *hep_read_workload(HepReading *reading, const YamlNode *benchmarks, const YamlNode *key);
