#include "base/args/options.h"

#include "base/quantity.h"
#include "base/text.h"

enum { HELP_WIDTH = 80, HELP_COLUMN = 28, SETS = 3 };

static const Option help_options[] = {
    { "help", 'h', OPTION_FLAG, offsetof(Arguments, help), .help = "Show this help" },
    { 0 },
};

typedef struct {
    OptionSet sets[SETS];
    bool abbreviations;
    char **next;
    Pool *pool;
} Parser;

typedef struct {
    const Option *option;
    void *values;
} Match;

static bool store(Parser *parser, Match match, const char *text, Error **err)
{
    const Option *option = match.option;
    void *out = (char *)match.values + option->offset;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)out = true;
        return true;
    case OPTION_TEXT:
        *(const char **)out = text;
        return true;
    case OPTION_LIST:
    case OPTION_WORDS:
        if (!*(GPtrArray **)out)
            *(GPtrArray **)out = pool_array(parser->pool);
        g_ptr_array_add(*(GPtrArray **)out, (void *)text);
        return true;
    case OPTION_COUNT:
        return count_parse(text, option->min, option->max, out, err) ||
               error_prefix(err, "--%s", option->name);
    case OPTION_DURATION:
        return duration_parse(text, out, err) || error_prefix(err, "--%s", option->name);
    }
    return false;
}

/* Stores an option whose value is ATTACHED to it, or else is the next word. */
static bool take(Parser *parser, Match match, const char *attached, Error **err)
{
    if (match.option->kind == OPTION_FLAG)
        return attached ? error_set(err, "--%s takes no value", match.option->name)
                        : store(parser, match, "", err);
    if (!attached && !*parser->next) {
        error_set(err, "--%s needs a value", match.option->name);
        return error_hint(err, "write --%s %s", match.option->name, match.option->value);
    }
    bool stored = store(parser, match, attached ? attached : *parser->next++, err);
    while (stored && match.option->kind == OPTION_WORDS && *parser->next && **parser->next != '-')
        stored = store(parser, match, *parser->next++, err);
    return stored;
}

static bool parse_long(Parser *parser, const char *word, Error **err)
{
    size_t length = strcspn(word, "="), prefixed = 0;
    g_autofree char *typed = g_strndup(word, length);
    g_autoptr(GPtrArray) known = words_new();
    const char *attached = word[length] ? word + length + 1 : NULL;
    Match nearest = { 0 };
    for (const OptionSet *set = parser->sets; set < parser->sets + SETS; set++)
        for (const Option *option = set->options; option && option->name; option++) {
            if (text_is(option->name, typed + 2))
                return take(parser, (Match){ option, set->values }, attached, err);
            if (parser->abbreviations && g_str_has_prefix(option->name, typed + 2) && prefixed++ == 0)
                nearest = (Match){ option, set->values };
            words_addf(known, "--%s", option->name);
        }
    if (prefixed == 1)
        return take(parser, nearest, attached, err);
    g_autofree char *hint = text_suggest(typed, words_end(known), "the options are");
    error_set(err, "%s option '%s'", prefixed ? "ambiguous" : "unknown", typed);
    return error_hint(err, "%s", hint);
}

static Match find_letter(const Parser *parser, char letter)
{
    for (const OptionSet *set = parser->sets; set < parser->sets + SETS; set++)
        for (const Option *option = set->options; option && option->name; option++)
            if (option->letter == letter)
                return (Match){ option, set->values };
    return (Match){ 0 };
}

static bool parse_letters(Parser *parser, const char *letters, Error **err)
{
    for (; *letters; letters++) {
        Match match = find_letter(parser, *letters);
        if (!match.option) {
            error_set(err, "unknown option '-%c'", *letters);
            return error_hint(err, "--help lists the options");
        }
        if (match.option->kind != OPTION_FLAG)
            return take(parser, match, letters[1] ? letters + 1 : NULL, err);
        store(parser, match, "", err);
    }
    return true;
}

bool options_parse(const Usage *usage, void *values, const OptionSet *shared, char **argv,
                   Arguments *arguments, Error **err)
{
    arguments->pool = pool_new();
    arguments->operands = pool_array(arguments->pool);
    Parser parser = {
        .sets = { { usage->options, values },
                  shared ? *shared : (OptionSet){ 0 },
                  { help_options, arguments } },
        .abbreviations = usage->abbreviations,
        .next = argv,
        .pool = arguments->pool,
    };
    for (const OptionSet *set = parser.sets; set < parser.sets + SETS; set++)
        for (const Option *option = set->options; option && option->name; option++)
            if (option->fallback && !store(&parser, (Match){ option, set->values }, option->fallback, err))
                return false;
    while (*parser.next && !arguments->rest) {
        char *word = *parser.next++;
        if (text_is(word, "--"))
            arguments->rest = parser.next;
        else if (word[0] != '-' || !word[1])
            g_ptr_array_add(arguments->operands, word);
        else if (!(word[1] == '-' ? parse_long(&parser, word, err) : parse_letters(&parser, word + 1, err)))
            return false;
    }
    return true;
}

void arguments_clear(Arguments *arguments)
{
    g_clear_pointer(&arguments->pool, pool_free);
}

GPtrArray *options_shown(const Usage *usage, const Option *shared, Pool *pool)
{
    GPtrArray *shown = pool_array(pool);
    Parser parser = { { { usage->options }, { shared }, { help_options } } };
    for (const OptionSet *set = parser.sets; set < parser.sets + SETS; set++)
        for (const Option *option = set->options; option && option->name; option++) {
            Option *copy = memcpy(pool_alloc(pool, sizeof *copy), option, sizeof *copy);
            if (find_letter(&parser, option->letter).option != option) /* an earlier table has that letter */
                copy->letter = 0;
            if (option->help)
                g_ptr_array_add(shown, copy);
        }
    return shown;
}

static void describe_options(GString *out, const GPtrArray *options)
{
    EACH(const Option, option, options) {
        char letter[] = { '-', option->letter, ',', '\0' };
        g_autofree char *form = g_strdup_printf("  %3s --%s %s", option->letter ? letter : "", option->name,
                                                option->value ? option->value : "");
        g_autofree char *help = option->fallback
                                    ? g_strdup_printf("%s (default %s)", option->help, option->fallback)
                                    : g_strdup(option->help);
        if (strlen(form) < HELP_COLUMN)
            g_string_append_printf(out, "%-*s", HELP_COLUMN, form);
        else
            g_string_append_printf(out, "%s\n%*s", g_strchomp(form), HELP_COLUMN, "");
        text_fold(out, help, HELP_COLUMN, HELP_COLUMN, HELP_WIDTH);
    }
}

char *options_help(const char *program, const Usage *usage, const Option *shared)
{
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "Usage: %s %s [OPTIONS]%s%s\n\n", program, usage->name,
                           usage->operands ? " " : "", usage->operands ? usage->operands : "");
    g_autofree char *about = g_strconcat(usage->summary, ". ", usage->about, NULL);
    text_fold(out, about, 0, 0, HELP_WIDTH);
    g_string_append(out, "\nOptions:\n");
    g_autoptr(Pool) pool = pool_new();
    describe_options(out, options_shown(usage, shared, pool));
    g_string_append(out, "\nExamples:\n");
    g_auto(GStrv) lines = g_strsplit(usage->examples, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            g_string_append_printf(out, "  %s\n", *line);
    return g_string_free(out, FALSE);
}
