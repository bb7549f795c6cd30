#include "base/data/yaml.h"

#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/text.h"

#include <yaml.h>

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *name, *text;
    YamlFlags flags;
    Problems *problems;
    GHashTable *anchors;
    size_t aliased; /* the weight that aliases have added */
} Loader;

static YamlNode *load_node(Loader *loader, int depth);

static Position place(const Loader *loader, yaml_mark_t mark)
{
    return (Position){ loader->name, (int)mark.line + 1, (int)mark.column + 1 };
}

static const char *syntax_hint(const char *problem, const char *line, const char *text)
{
    if (g_str_has_prefix(line, "```"))
        return "remove the ``` lines, which came with text copied from a page";
    if (strstr(text, "\xc2\xa0"))
        return "the file has no-break spaces, as text copied from a page often does: make them ordinary ones";
    if (line[strspn(line, " ")] == '\t')
        return "indent with spaces, not tabs";
    if (strstr(problem, "mapping values"))
        return "check the indentation, and put quotes around text that contains ': '";
    if (strstr(problem, "escape"))
        return "use single quotes around text that contains backslashes";
    if (strstr(problem, "end of stream") || strstr(problem, "','"))
        return "close the quote or bracket; inside [ ] or { }, put quotes around text such as \"{{name}}\"";
    return "check the indentation, and put quotes around text that contains : # [ ] { } * & % or @";
}

static bool advance(Loader *loader)
{
    yaml_parser_t *parser = &loader->parser;
    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(parser, &loader->event))
        return true;
    /* For an invalid character, libyaml gives a byte offset instead of a line and column. */
    bool by_offset = parser->error == YAML_READER_ERROR;
    yaml_mark_t mark = by_offset ? (yaml_mark_t){ 0 } : parser->problem_mark;
    const char *line = loader->text;
    for (size_t n = 0;; n++) {
        const char *end = strchr(line, '\n');
        if (!end || (by_offset ? end >= loader->text + parser->problem_offset : n == mark.line)) {
            if (by_offset)
                mark = (yaml_mark_t){ .line = n,
                                      .column = parser->problem_offset - (size_t)(line - loader->text) };
            break;
        }
        line = end + 1;
    }
    const char *problem = parser->problem ? parser->problem : "out of memory";
    g_autofree char *context = parser->context ? g_strdup_printf(" (%s from line %zu)", parser->context,
                                                                 parser->context_mark.line + 1)
                                               : g_strdup("");
    problems_add(loader->problems, place(loader, mark), "not valid YAML: %s%s", problem, context);
    return problems_hint(loader->problems, "%s", syntax_hint(problem, line, loader->text));
}

static YamlNode *refuse(Loader *loader, const char *cause, const char *hint)
{
    problems_add(loader->problems, place(loader, loader->event.start_mark), "%s", cause);
    problems_hint(loader->problems, "%s", hint);
    return NULL;
}

static YamlNode *refuse_depth(Loader *loader)
{
    g_autofree char *cause = g_strdup_printf("nested deeper than the limit of %d levels", YAML_MAX_DEPTH);
    return refuse(loader, cause, "flatten the structure");
}

static YamlNode *load_alias(Loader *loader, int depth)
{
    const char *anchor = (const char *)loader->event.data.alias.anchor;
    YamlNode *node = g_hash_table_lookup(loader->anchors, anchor);
    if (!node) {
        g_autofree char *cause = g_strdup_printf("the alias *%.60s has no complete anchor before it", anchor);
        return refuse(loader, cause,
                      "define the &anchor above, or put quotes around text that starts with *");
    }
    if (depth + node->height > YAML_MAX_DEPTH)
        return refuse_depth(loader);
    if ((loader->aliased += node->weight) > YAML_MAX_ALIASED_MIB * MIB) {
        g_autofree char *cause =
            g_strdup_printf("aliases expand past the limit of %d MiB", YAML_MAX_ALIASED_MIB);
        return refuse(loader, cause, "use fewer aliases of aliases");
    }
    return yaml_node_ref(node);
}

/* Sets KEY in MAP. PLACES maps each key to its position, counted from 1. A key that is already there keeps
 * its position. */
static void put(YamlNode *map, GHashTable *places, const YamlNode *key, const YamlNode *value)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(places, key->text));
    if (!number) {
        yaml_node_append(map, yaml_node_ref(key), yaml_node_ref(value));
        g_hash_table_insert(places, key->text, GUINT_TO_POINTER(map->keys->len));
        return;
    }
    yaml_node_unref(map->items->pdata[number - 1]);
    map->items->pdata[number - 1] = yaml_node_ref(value);
    map->weight += value->weight;
    map->height = MAX(map->height, value->height + 1);
}

/* Of several merged maps the first wins, so they are applied from the last. */
static void merge(Loader *loader, YamlNode *map, GHashTable *places, const YamlNode *source, bool may_be_list)
{
    if (source->kind == YAML_MAP) {
        EACH(const YamlNode, key, source->keys)
            put(map, places, key, source->items->pdata[key_index]);
    } else if (source->kind == YAML_LIST && may_be_list) {
        for (guint i = source->items->len; i-- > 0;)
            merge(loader, map, places, source->items->pdata[i], false);
    } else {
        problems_add(loader->problems, source->at,
                     "only a mapping, or a list of them, can be merged with <<");
        problems_hint(loader->problems, "write <<: *anchor");
    }
}

static bool is_merge_key(const YamlNode *key)
{
    return key->plain && text_is(key->text, "<<");
}

/* Returns RAW, a mapping as it was typed, with its << merges applied. Merged keys come first, and the
 * mapping's own keys override them. */
static YamlNode *resolve_map(Loader *loader, const YamlNode *raw)
{
    YamlNode *map = yaml_node_new(YAML_MAP, raw->at);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const YamlNode, key, raw->keys)
        if (is_merge_key(key))
            merge(loader, map, places, raw->items->pdata[key_index], true);
    EACH(const YamlNode, key, raw->keys) {
        if (is_merge_key(key))
            continue;
        const YamlNode *first = g_hash_table_lookup(seen, key->text);
        if (first) {
            g_autofree char *shown = yaml_node_describe(key);
            (loader->flags & YAML_REPEATED_KEYS ? problems_warn : problems_add)(
                loader->problems, key->at, "duplicate key %s, first given on line %d", shown, first->at.line);
            problems_hint(loader->problems, "remove or rename one of them");
        } else {
            g_hash_table_insert(seen, key->text, (void *)key);
        }
        put(map, places, key, raw->items->pdata[key_index]);
    }
    return map;
}

static YamlNode *load_collection(Loader *loader, YamlKind kind, int depth)
{
    if (depth >= YAML_MAX_DEPTH)
        return refuse_depth(loader);
    g_autoptr(YamlNode) node = yaml_node_new(kind, place(loader, loader->event.start_mark));
    while (advance(loader)) {
        if (loader->event.type == YAML_MAPPING_END_EVENT)
            return resolve_map(loader, node);
        if (loader->event.type == YAML_SEQUENCE_END_EVENT)
            return g_steal_pointer(&node);
        g_autoptr(YamlNode) key = NULL;
        if (kind == YAML_MAP && (!(key = load_node(loader, depth + 1)) || !advance(loader)))
            return NULL;
        if (key && key->kind != YAML_SCALAR) {
            problems_add(loader->problems, node->at, "a key must be text, not a list or a mapping");
            problems_hint(loader->problems, "put quotes around a placeholder, as in \"{{name}}\"");
            return NULL;
        }
        YamlNode *value = load_node(loader, depth + 1);
        if (!value)
            return NULL;
        yaml_node_append(node, g_steal_pointer(&key), value);
    }
    return NULL;
}

static YamlNode *load_scalar(Loader *loader)
{
    const yaml_event_t *event = &loader->event;
    const char *text = (const char *)event->data.scalar.value, *tag = (const char *)event->data.scalar.tag;
    if (strlen(text) != event->data.scalar.length)
        return refuse(loader, "text cannot contain a NUL character", "remove the \\0");
    if (tag && !g_str_has_prefix(tag, "tag:yaml.org,2002:"))
        return refuse(loader, "custom !tags are not supported", "put quotes around text that starts with !");
    bool plain = tag ? !text_is(tag, YAML_STR_TAG) : event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return yaml_node_new_scalar(text, plain, place(loader, event->start_mark));
}

/* Loads the node that starts at the current event. */
static YamlNode *load_node(Loader *loader, int depth)
{
    const yaml_event_t *event = &loader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return load_alias(loader, depth);
    bool scalar = event->type == YAML_SCALAR_EVENT, map = event->type == YAML_MAPPING_START_EVENT;
    g_autofree char *anchor = g_strdup((const char *)(scalar ? event->data.scalar.anchor
                                                      : map  ? event->data.mapping_start.anchor
                                                             : event->data.sequence_start.anchor));
    YamlNode *node =
        scalar ? load_scalar(loader) : load_collection(loader, map ? YAML_MAP : YAML_LIST, depth);
    if (node && anchor)
        g_hash_table_insert(loader->anchors, g_steal_pointer(&anchor), yaml_node_ref(node));
    return node;
}

static YamlNode *load_documents(Loader *loader)
{
    g_autoptr(YamlNode) documents = yaml_node_new(YAML_LIST, (Position){ loader->name, 1, 1 });
    while (advance(loader)) {
        if (loader->event.type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&documents);
        if (loader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        g_autoptr(YamlNode) document = advance(loader) ? load_node(loader, 0) : NULL;
        if (!document)
            break;
        if (!yaml_node_is_null(document))
            yaml_node_append(documents, NULL, g_steal_pointer(&document));
    }
    return NULL;
}

YamlNode *yaml_parse(const char *name, const char *text, YamlFlags flags, Problems *problems)
{
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)yaml_node_unref);
    Loader loader = {
        .name = g_intern_string(name), .text = text, .flags = flags, .problems = problems, .anchors = anchors
    };
    yaml_parser_initialize(&loader.parser);
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)text, strlen(text));
    g_autoptr(YamlNode) documents = load_documents(&loader);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);

    if (!documents || flags & YAML_DOCUMENTS)
        return g_steal_pointer(&documents);
    if (documents->items->len <= 1)
        return documents->items->len ? yaml_node_ref(documents->items->pdata[0])
                                     : yaml_node_new_scalar("", true, documents->at);
    problems_add(problems, ((YamlNode *)documents->items->pdata[1])->at,
                 "a second YAML document starts here");
    problems_hint(problems, "keep one document in the file, and remove the '---' between them");
    return NULL;
}

YamlNode *yaml_read_file(const char *path, size_t limit, YamlFlags flags, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    g_autofree char *text = file_read_text(path, limit, &err);
    if (!text)
        problems_add_error(problems, err);
    return text ? yaml_parse(path, text, flags, problems) : NULL;
}
