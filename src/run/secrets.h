/* Masking: putting stars in the place of a suite's secrets. It never changes a text's length, and it is
 * never applied to anything from which a figure has yet to be read. */
#pragma once

#include "model/attempt.h"
#include "model/facts.h"
#include "model/suite.h"

/* Of texts: each secret, in each of the spellings in which a program may print it. */
typedef GPtrArray Secrets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, g_ptr_array_unref)

Secrets *secrets_new(const Suite *suite); /* SUITE may be NULL */
void secrets_add(Secrets *secrets, const char *value);

/* Masks those that start within the first STARTS of SIZE bytes. Returns whether there were any. */
bool secrets_mask_bytes(const Secrets *secrets, char *bytes, size_t size, size_t starts);

/* These are for messages, so they also mask what is left of a secret where a quotation was cut short. A text
 * or an error may be NULL. */
void secrets_mask_text(const Secrets *secrets, char *text);
void secrets_mask_error(const Secrets *secrets, Error *error);
void secrets_mask_facts(const Secrets *secrets, CaseFacts *facts);    /* those from a summary */
void secrets_mask_findings(const Secrets *secrets, json_t *findings); /* as the journal has them */

/* All but its figures, and the names that WORKLOAD itself gives them. */
void secrets_mask_attempt(const Secrets *secrets, Attempt *attempt, const Workload *workload);
