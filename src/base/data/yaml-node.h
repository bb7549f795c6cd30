/* A YAML document as a tree that remembers positions. Anchors and merges are already resolved. */
#pragma once

#include "base/data/json.h"
#include "base/problems.h"

typedef enum { YAML_SCALAR, YAML_LIST, YAML_MAP } YamlKind;

/* An alias shares its anchor's node, so trees are read-only once built. */
typedef struct {
    YamlKind kind;
    Position at;
    char *text;       /* scalar: as typed, without quotes */
    bool plain;       /* scalar: unquoted, so it may mean a number, a boolean or null */
    GPtrArray *keys;  /* map: scalars, in the order of the file */
    GPtrArray *items; /* list: its items; map: the value of each key */
    size_t weight;    /* roughly the bytes it would take with its aliases written out */
    int height, references;
} YamlNode;

YamlNode *yaml_node_new(YamlKind kind, Position at);
YamlNode *yaml_node_new_scalar(const char *text, bool plain, Position at);
YamlNode *yaml_node_ref(const YamlNode *node);
void yaml_node_unref(YamlNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlNode, yaml_node_unref)

/* Takes the references to KEY (NULL for a list) and VALUE. */
void yaml_node_append(YamlNode *parent, YamlNode *key, YamlNode *value);

/* NULL if MAP is NULL, is no map, or lacks KEY. yaml_node_key gives the key's own node, for its position. */
const YamlNode *yaml_node_get(const YamlNode *map, const char *key);
const YamlNode *yaml_node_key(const YamlNode *map, const char *key);

bool yaml_node_is_null(const YamlNode *node);

/* For "found ..." in a message: nothing, a list, 'abc'. The caller frees it. */
char *yaml_node_describe(const YamlNode *node);

/* Plain scalars take the types of YAML 1.1, as PyYAML and kubectl give them: yes, 0x1F, 1_000, .5, ~. */
json_t *yaml_node_to_json(const YamlNode *node);

/* Converts VALUE to a tree. Every node's position has the file NAME and no line. */
YamlNode *yaml_node_from_json(const json_t *value, const char *name);

/* Returns MAP's keys, as YamlNode. If MAP is not a mapping it returns NULL, which EACH takes as empty. */
static inline const GPtrArray *yaml_node_keys(const YamlNode *map)
{
    return map ? map->keys : NULL;
}
