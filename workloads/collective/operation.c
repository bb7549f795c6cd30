#include "workloads/collective/operation.h"

#include "base/text.h"

static const Operation operations[] = {
    { "all_reduce", ALL_REDUCE, .sums = true },
    { "all_gather", ALL_GATHER, .receives_each = true },
    { "reduce_scatter", REDUCE_SCATTER, .sends_each = true, .sums = true },
    { "alltoall", ALL_TO_ALL, .sends_each = true, .receives_each = true },
    { "broadcast", BROADCAST },
    { "sendrecv", SEND_RECEIVE },
};

static char *letters_of(const char *name)
{
    GString *letters = g_string_new(NULL);
    for (; *name; name++)
        if (!strchr("-_", *name))
            g_string_append_c(letters, g_ascii_tolower(*name));
    return g_string_free(letters, FALSE);
}

const Operation *operation_find(const char *name, Error **err)
{
    const char *names[G_N_ELEMENTS(operations) + 1] = { 0 };
    g_autofree char *wanted = letters_of(name);
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        g_autofree char *letters = letters_of(names[i] = operations[i].name);
        if (text_is(letters, wanted) || (i == SEND_RECEIVE && text_is(wanted, "sendreceive")))
            return &operations[i];
    }
    g_autofree char *hint = text_suggest(name, names, "the collectives are");
    error_set(err, "unknown collective '%s'", name);
    error_hint(err, "%s", hint);
    return NULL;
}

static bool is_split(const Operation *operation)
{
    return operation->sends_each || operation->receives_each;
}

size_t operation_blocks(const Operation *operation, int ranks)
{
    return is_split(operation) ? (size_t)ranks : 1;
}

size_t operation_count(const Operation *operation, size_t bytes, int ranks)
{
    return (is_split(operation) ? bytes / (size_t)ranks / 16 * 16 : bytes) / sizeof(float);
}

double operation_bus_factor(const Operation *operation, int ranks)
{
    double others = (ranks - 1.0) / ranks;
    return operation->kind == ALL_REDUCE ? 2 * others : is_split(operation) ? others : 1;
}
