#include "check/health/log-context.h"

#include <string.h>

enum { KEY_SIZE = 192, MOST_KEYS = 100000 };

#define BOOTS ""

static guint get(const LogContext *context, const char *host, const char *name)
{
    char key[KEY_SIZE];
    g_snprintf(key, sizeof key, "%s %s", host, name);
    return GPOINTER_TO_UINT(g_hash_table_lookup(context->numbers, key));
}

static void set(LogContext *context, const char *host, const char *name, guint number)
{
    char key[KEY_SIZE];
    g_snprintf(key, sizeof key, "%s %s", host, name);
    void *kept = NULL;
    if (g_hash_table_lookup_extended(context->numbers, key, &kept, NULL) ||
        g_hash_table_size(context->numbers) < MOST_KEYS)
        g_hash_table_insert(context->numbers, kept ?: pool_text(context->pool, key),
                            GUINT_TO_POINTER(number));
}

/* The journal's marker between two boots names no host, so it counts for every host. */
guint log_context_boot(const LogContext *context, const char *host)
{
    return 1 + get(context, "", BOOTS) + (*host ? get(context, host, BOOTS) : 0);
}

/* A USB adapter or disk is stored with the number of its boot, since the next boot may reuse its name. */
void log_context_learn(LogContext *context, const char *host, const LogMatch *match)
{
    char adapter[16];
    g_snprintf(adapter, sizeof adapter, "%d", match->code);
    if (match->rule->clue == LOG_CLUE_BOOT)
        set(context, host, BOOTS, get(context, host, BOOTS) + 1);
    else if (match->rule->clue == LOG_CLUE_DISK)
        set(context, host, match->part, get(context, host, adapter));
    else
        set(context, host, adapter,
            match->rule->clue == LOG_CLUE_USB_ADAPTER ? log_context_boot(context, host) : 0);
}

bool log_context_on_usb(const LogContext *context, const char *host, const char *part)
{
    g_autofree char *name = g_strndup(part, strcspn(part, g_ascii_isdigit(*part) ? ":" : "0123456789"));
    return *name && get(context, host, name) == log_context_boot(context, host);
}
