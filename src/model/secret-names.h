/* Telling a secret by the name of its variable. */
#pragma once

#include <glib.h>
#include <stdbool.h>

static inline bool name_suggests_secret(const char *name)
{
    return g_regex_match_simple(
        "TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(PASS|PWD?|KEY|AUTH|CREDS?)(_|$)", name,
        G_REGEX_CASELESS, 0);
}
