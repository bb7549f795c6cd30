/* Shared by the files that read a config. Values have the types that PyYAML gives them, and keys that
 * nobody knows are kept, so the field tables of base/ do not serve here. */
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

/* Each reads KEY of MAP, and gives NULL, 0 or false if it is absent, or wrong and therefore reported. */
const YamlNode *hep_read_map(HepReading *reading, const YamlNode *map, const char *key, Presence presence);
const char *hep_read_text(HepReading *reading, const YamlNode *map, const char *key, Presence presence);
const char *hep_read_choice(HepReading *reading, const YamlNode *map, const char *key,
                            const char *const *choices, Presence presence);
long hep_read_count(HepReading *reading, const YamlNode *map, const char *key, long least, Presence presence);
bool hep_read_flag(HepReading *reading, const YamlNode *map, const char *key);

/* A finite number above 0, or FALLBACK. Text that reads as one will do. */
typedef enum { ABOVE_ZERO, ZERO_OR_MORE } Sign;
double hep_read_number(HepReading *reading, const YamlNode *map, const char *key, Sign sign, double fallback);

/* The URI that the engine is to use, of those under MAP's "registry". */
const char *hep_read_registry(HepReading *reading, const YamlNode *map);

/* Whether the scalar NODE has only the characters of a registry. Reports it if not. */
bool hep_check_path(HepReading *reading, const char *key, const YamlNode *node);

/* Warns of each key of MAP that looks like a misspelling of one of KNOWN. */
void hep_warn_of_typos(HepReading *reading, const YamlNode *map, const char *const *known);

/* A copy of MAP, owned by the pool, in which KEY is TEXT. hep_with takes the reference to VALUE. */
const YamlNode *hep_with_text(HepReading *reading, const YamlNode *map, const char *key, const char *text);
const YamlNode *hep_with(HepReading *reading, const YamlNode *map, const char *key, YamlNode *value);

/* Appends MAP's "engine_args" to TABLE, which has an array of words for each engine. MAP may be NULL. */
void hep_read_engine_args(HepReading *reading, const YamlNode *map, json_t *table);

/* The table of the workload MAP, which the pool owns: those for all, its own, and the command line's. */
json_t *hep_engine_args_of(HepReading *reading, const YamlNode *map);

/* Adds the workload KEY of BENCHMARKS to the config, and returns its mapping as it is hashed. */
const YamlNode *hep_read_workload(HepReading *reading, const YamlNode *benchmarks, const YamlNode *key);
