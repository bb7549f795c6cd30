#include "base/units.h"

#include "base/quantity.h"
#include "base/text.h"

typedef struct {
    const char *text;
    double factor;
} Prefix;

/* Longer prefixes come first, so that GiB is not read as G and "iB". */
static const Prefix prefixes[] = { { "Ki", 0x1p10 }, { "Mi", 0x1p20 }, { "Gi", 0x1p30 }, { "Ti", 0x1p40 },
                                   { "", 1 },        { "k", 1e3 },     { "K", 1e3 },     { "M", 1e6 },
                                   { "G", 1e9 },     { "T", 1e12 },    { "P", 1e15 },    { "m", 1e-3 },
                                   { "u", 1e-6 },    { "µ", 1e-6 },    { "μ", 1e-6 },    { "n", 1e-9 } };

/* A unit, as a multiple of the base unit of its kind, such as "s" or "B". */
typedef struct {
    const char *kind;
    double factor;
} Measure;

static Measure measure_of(const char *word, const Prefix *prefix, bool of_rate)
{
    if (!*word && strlen(prefix->text) == 2 && prefix->factor > 1) /* Gi, as Kubernetes writes it */
        word = "B";
    if (g_strv_contains(WORDS("s", "sec", "secs", "second", "seconds"), word))
        return (Measure){ prefix->factor <= 1 ? "s" : NULL, prefix->factor };
    if (g_strv_contains(WORDS("min", "minutes", "h", "hours"), word))
        return (Measure){ *prefix->text ? NULL : "s", *word == 'm' ? 60 : 3600 };
    bool bytes = g_strv_contains(WORDS("B", "byte", "bytes", "Bytes"), word),
         bits = g_strv_contains(WORDS("b", "bit", "bits"), word);
    /* Someone who writes 100mb or 100Mb of memory means neither millibits nor megabits, so those are not
     * converted to bytes. */
    if (bytes || bits)
        return (Measure){ prefix->factor < 1 ? NULL
                          : bytes || of_rate ? "B"
                                             : "bit",
                          prefix->factor / (bits ? 8 : 1) };
    return (Measure){ *word ? word : NULL, prefix->factor };
}

static bool convert_word(double *value, const char *from, const char *to, bool of_rate)
{
    for (const Prefix *own = prefixes; own < prefixes + G_N_ELEMENTS(prefixes); own++)
        for (const Prefix *other = prefixes; other < prefixes + G_N_ELEMENTS(prefixes); other++) {
            if (!g_str_has_prefix(from, own->text) || !g_str_has_prefix(to, other->text))
                continue;
            Measure given = measure_of(from + strlen(own->text), own, of_rate),
                    wanted = measure_of(to + strlen(other->text), other, of_rate);
            if (given.kind && text_is(given.kind, wanted.kind)) {
                *value *= given.factor / wanted.factor;
                return true;
            }
        }
    return false;
}

static char **split_rate(const char *unit)
{
    g_autofree char *flops = text_replace(unit, "(?i)flop(s|/s)$", "FLOP/s"),
                    *plain = text_replace(flops, "(?<=[bB])ps$", "/s");
    g_autofree char *counted = text_replace(plain, "^(?=/)", "1");
    return g_strsplit(counted, "/", 2);
}

bool unit_convert(double *value, const char *from, const char *to)
{
    if (text_is(from, to))
        return true;
    g_auto(GStrv) given = split_rate(from), wanted = split_rate(to);
    guint parts = g_strv_length(given);
    double result = *value, per = 1;
    if (parts == 0 || parts != g_strv_length(wanted) ||
        !convert_word(&result, given[0], wanted[0], parts > 1) ||
        (parts > 1 && !convert_word(&per, given[1], wanted[1], false)))
        return false;
    /* The result is rounded, so that 9ms becomes exactly the same double as 0.009. */
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    *value = g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.15g", result / per), NULL);
    return true;
}

Scale scale_of(const char *unit, double typical)
{
    return text_is(unit, "B")                    ? (Scale){ 0x1p20, "MiB" }
           : text_is(unit, "s") && typical < 0.1 ? (Scale){ 1e-3, "ms" }
                                                 : (Scale){ 1, unit ? unit : "" };
}

char *scale_limit_text(Scale scale, double limit)
{
    /* Division leaves digits that nobody wrote, as in 100.00000000000001. */
    char rounded[G_ASCII_DTOSTR_BUF_SIZE];
    if (scale.divisor != 1)
        limit = g_ascii_strtod(g_ascii_formatd(rounded, sizeof rounded, "%.6g", limit / scale.divisor), NULL);
    return g_strconcat(number_exact(limit).text, *scale.unit ? " " : "", scale.unit, NULL);
}
