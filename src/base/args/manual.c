#include "base/args/manual.h"

#include "base/text.h"

/* TEXT with a backslash before each of SPECIAL. */
static const char *escape(Pool *pool, const char *text, const char *special)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr(special, *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
    return pool_text(pool, out->str);
}

/* Quotes are spelt out, so that an example can be pasted. */
static const char *roff(Pool *pool, const char *text)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *c = text; *c; c++) {
        if (*c == '.' && (c == text || c[-1] == '\n'))
            g_string_append(out, "\\&");
        const char *name = *c == '\\'   ? "\\e"
                           : *c == '-'  ? "\\-"
                           : *c == '\'' ? "\\(aq"
                           : *c == '`'  ? "\\(ga"
                                        : NULL;
        g_string_append_len(out, name ? name : c, name ? -1 : 1);
    }
    return g_strchomp(pool_text(pool, out->str));
}

static void add_man_options(GString *out, const GPtrArray *options, Pool *pool)
{
    EACH(const Option, option, options) {
        g_string_append(out, ".TP\n");
        if (option->letter)
            g_string_append_printf(out, "\\fB\\-%c\\fR, ", option->letter);
        g_string_append_printf(out, "\\fB\\-\\-%s\\fR", roff(pool, option->name));
        if (option->value)
            g_string_append_printf(out, " \\fI%s\\fR", roff(pool, option->value));
        g_string_append_printf(out, "\n%s", roff(pool, option->help));
        if (option->fallback)
            g_string_append_printf(out, " (default %s)", roff(pool, option->fallback));
        g_string_append_c(out, '\n');
    }
}

static void write_man(GString *out, const Manual *manual, Pool *pool)
{
    g_autofree char *title = g_ascii_strup(manual->program, -1);
    const char *program = roff(pool, manual->program);
    g_string_append_printf(out,
                           ".TH %s 1 \"\" \"seatrial " SEATRIAL_VERSION
                           "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.B %s\n.I COMMAND\n.RI [ "
                           "OPTIONS ]\n.SH COMMANDS\n",
                           title, program, manual->summary, program);
    EACH(const Usage, usage, manual->usages) {
        g_string_append_printf(out, ".SS %s %s %s\n%s.\n", program, roff(pool, usage->name),
                               roff(pool, usage->operands ?: ""), roff(pool, usage->summary));
        if (usage->about)
            g_string_append_printf(out, "%s\n", roff(pool, usage->about));
        add_man_options(out, options_shown(usage, manual->shared, pool), pool);
        g_string_append_printf(out, ".PP\n.EX\n%s\n.EE\n", roff(pool, usage->examples));
    }
    g_string_append(out, manual->more);
}

/* The word that follows PARENT in USAGE's name, or NULL. */
static const char *next_word(const Usage *usage, const char *parent)
{
    const char *space = strchr(usage->name, ' ');
    if (!*parent || !space)
        return *parent || space ? NULL : usage->name;
    return g_str_has_prefix(usage->name, parent) && usage->name + strlen(parent) == space ? space + 1 : NULL;
}

static const char *words_after(const Manual *manual, const char *parent, Pool *pool)
{
    const char *words = "";
    EACH(const Usage, usage, manual->usages)
        if (next_word(usage, parent))
            words = pool_printf(pool, "%s%s%s", words, *words ? " " : "", next_word(usage, parent));
    return words;
}

/* For both shells the commands are listed in reverse, so that a subcommand is matched before its parent. */
static void write_bash(GString *out, const Manual *manual, Pool *pool)
{
    g_string_append_printf(
        out,
        "_%s() {\n    local current=${COMP_WORDS[COMP_CWORD]} options='--help --version' words=''\n"
        "    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n    *' -- '*) options='' ;;\n    ' ') words='%s' "
        ";;\n",
        manual->program, words_after(manual, "", pool));
    for (guint i = manual->usages->len; i-- > 0;) {
        const Usage *usage = manual->usages->pdata[i];
        if (*words_after(manual, usage->name, pool))
            g_string_append_printf(out, "    '%s ') words='%s' ;;\n", usage->name,
                                   words_after(manual, usage->name, pool));
        g_string_append_printf(out, "    '%s '*) options='", usage->name);
        EACH(const Option, option, options_shown(usage, manual->shared, pool))
            g_string_append_printf(out, "%s--%s", option_index ? " " : "", option->name);
        g_string_append(out, "' ;;\n");
    }
    g_string_append_printf(out,
                           "    esac\n    [[ $current != -* ]] || words=$options\n    mapfile -t COMPREPLY < "
                           "<(compgen -W \"$words\" -- \"$current\")\n}\n"
                           "complete -o default -F _%s %s\n",
                           manual->program, manual->program);
}

static void add_zsh_options(GString *out, const GPtrArray *options, Pool *pool)
{
    EACH(const Option, option, options) {
        const char *help = escape(pool, option->help, "[]\\"),
                   *repeat = option->kind == OPTION_LIST ? "*" : "";
        const char *value =
            option->value ? pool_printf(pool, ":%s:_files", escape(pool, option->value, ":\\")) : "";
        const char *forms[] = { pool_printf(pool, "%s--%s%s[%s]%s", repeat, option->name, *value ? "=" : "",
                                            help, value),
                                option->letter ? pool_printf(pool, "%s-%c%s[%s]%s", repeat, option->letter,
                                                             *value ? "+" : "", help, value)
                                               : NULL,
                                NULL };
        g_autofree char *quoted = text_shell_words(forms);
        g_string_append_printf(out, "        %s \\\n", quoted);
    }
}

static void write_zsh(GString *out, const Manual *manual, Pool *pool)
{
    g_string_append_printf(out, "#compdef %s\ncase \"${words[2,CURRENT-1]} \" in\n' ') compadd %s ;;\n",
                           manual->program, words_after(manual, "", pool));
    for (guint i = manual->usages->len; i-- > 0;) {
        const Usage *usage = manual->usages->pdata[i];
        if (*words_after(manual, usage->name, pool))
            g_string_append_printf(out, "'%s ') compadd %s ;;\n", usage->name,
                                   words_after(manual, usage->name, pool));
        g_string_append_printf(out, "'%s '*)\n    _arguments -S \\\n", usage->name);
        add_zsh_options(out, options_shown(usage, manual->shared, pool), pool);
        g_string_append(out, "        '*:file:_files' ;;\n");
    }
    g_string_append(out, "esac\n");
}

char *manual_write(const Manual *manual, const char *kind)
{
    void (*write)(GString *, const Manual *, Pool *) = text_is(kind, "man")    ? write_man
                                                       : text_is(kind, "bash") ? write_bash
                                                       : text_is(kind, "zsh")  ? write_zsh
                                                                               : NULL;
    g_autoptr(Pool) pool = pool_new();
    GString *out = g_string_new(NULL);
    if (write)
        write(out, manual, pool);
    return g_string_free(out, !write);
}
