/* Masks a suite's secrets, by overwriting them with stars. Masking never changes a text's length, and is
 * never applied to a text from which a metric has yet to be read. */
#pragma once

#include "model/attempt.h"
#include "model/facts.h"
#include "model/suite.h"

/* An array of strings: each secret, in each of the encodings in which a program may print it. */
typedef GPtrArray Secrets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, g_ptr_array_unref)

Secrets *secrets_new(const Suite *suite); /* SUITE may be NULL */
void secrets_add(Secrets *secrets, const char *value);

/* Masks the secrets that start within the first STARTS of the SIZE bytes. Returns whether there were any. */
bool secrets_mask_bytes(const Secrets *secrets, char *bytes, size_t size, size_t starts);

/* These are for messages, so they also mask the piece of a secret that a shortened quotation leaves. TEXT and
 * ERROR may be NULL. */
void secrets_mask_text(const Secrets *secrets, char *text);
void secrets_mask_error(const Secrets *secrets, Error *error);
void secrets_mask_facts(const Secrets *secrets, CaseFacts *facts);    /* those from a summary */
void secrets_mask_findings(const Secrets *secrets, json_t *findings); /* as the journal has them */

/* Masks everything in ATTEMPT except its values, and the names of the metrics that WORKLOAD declares. */
void secrets_mask_attempt(const Secrets *secrets, Attempt *attempt, const Workload *workload);
