#include "base/data/xml.h"

#include "base/text.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

enum { LONGEST_TEXT = 1 << 16, DEEPEST = 64 };

typedef struct {
    XmlWalk *walk;
    xmlParserCtxt *parser;
    const char *rest, *end;
    /* Once this is set, the parser gets no more input and its callbacks are ignored. Old versions of libxml2
     * cannot be stopped safely. */
    bool over;
    bool whole;
    Error **err;
    char *text;
    size_t length;
} XmlState;

static int feed(void *data, char *to, int most)
{
    XmlState *state = data;
    size_t size = state->over ? 0 : MIN((size_t)most, (size_t)(state->end - state->rest));
    memcpy(to, state->rest, size);
    state->rest += size;
    return (int)size;
}

static void give_up(XmlState *state, long line, const char *cause)
{
    if (state->over)
        return;
    state->over = true;
    state->walk->line = line;
    g_autofree char *shown = text_excerpt(cause, 200);
    error_set(state->err, "%s", g_strchomp(shown));
}

static void on_error(void *data, G_GNUC_UNUSED const char *format, ...)
{
    XmlState *state = data;
    const xmlError *error = xmlCtxtGetLastError(state->parser);
    give_up(state, xmlSAX2GetLineNumber(state->parser), error && error->message ? error->message : "damaged");
}

static void on_entity(void *data, G_GNUC_UNUSED const xmlChar *name, G_GNUC_UNUSED int type,
                      G_GNUC_UNUSED const xmlChar *public, G_GNUC_UNUSED const xmlChar *system,
                      G_GNUC_UNUSED xmlChar *content)
{
    XmlState *state = data;
    give_up(state, xmlSAX2GetLineNumber(state->parser), "it declares an entity");
}

/* An attribute is five pointers: its name first, and the start and end of its value last. */
static void on_start(void *data, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                     G_GNUC_UNUSED const xmlChar *uri, G_GNUC_UNUSED int namespace_count,
                     G_GNUC_UNUSED const xmlChar **namespaces, int count, G_GNUC_UNUSED int defaulted,
                     const xmlChar **attributes)
{
    XmlState *state = data;
    XmlWalk *walk = state->walk;
    if (walk->depth == DEEPEST)
        give_up(state, xmlSAX2GetLineNumber(state->parser), "it is nested more than 64 deep");
    if (state->over)
        return;
    g_autofree char *id = NULL;
    for (; count > 0 && !id; count--, attributes += 5)
        if (text_is((const char *)attributes[0], "id"))
            id = g_strndup((const char *)attributes[3], (size_t)(attributes[4] - attributes[3]));
    state->length = 0;
    walk->line = xmlSAX2GetLineNumber(state->parser);
    walk->depth++;
    walk->enter(walk, (const char *)name, id);
}

static void on_text(void *data, const xmlChar *text, int size)
{
    XmlState *state = data;
    for (; !state->length && size > 0 && g_ascii_isspace(*text); size--)
        text++;
    size_t taken = MIN((size_t)size, LONGEST_TEXT - state->length);
    memcpy(state->text + state->length, text, taken);
    state->length += taken;
}

static void on_end(void *data, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                   G_GNUC_UNUSED const xmlChar *uri)
{
    XmlState *state = data;
    XmlWalk *walk = state->walk;
    if (state->over)
        return;
    while (state->length && g_ascii_isspace(state->text[state->length - 1]))
        state->length--;
    state->text[state->length] = '\0';
    state->length = 0;
    walk->line = xmlSAX2GetLineNumber(state->parser);
    walk->leave(walk, (const char *)name, state->text);
    state->over = state->whole = --walk->depth == 0;
}

bool xml_walk(XmlWalk *walk, const char *text, size_t size, Error **err)
{
    xmlSAXHandler handlers = { .initialized = XML_SAX2_MAGIC,
                               .startElementNs = on_start,
                               .endElementNs = on_end,
                               .characters = on_text,
                               .ignorableWhitespace = on_text,
                               .entityDecl = on_entity,
                               .error = on_error };
    g_autofree char *buffer = g_malloc(LONGEST_TEXT + 1);
    XmlState state = { walk, .rest = text, .end = text + size, .err = err, .text = buffer };
    state.parser = xmlCreateIOParserCtxt(&handlers, &state, feed, NULL, &state, XML_CHAR_ENCODING_NONE);
    if (!state.parser)
        g_error("out of memory");
    xmlCtxtUseOptions(state.parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC | XML_PARSE_NOWARNING);
    state.parser->input->line = (int)MIN(walk->line, G_MAXINT / 2);
    xmlParseDocument(state.parser);
    give_up(&state, walk->line, "it is cut off");
    xmlFreeDoc(state.parser->myDoc); /* made only to hold declared entities */
    xmlFreeParserCtxt(state.parser);
    return state.whole;
}
