/* {{name}} placeholders in a suite's text. A backslash before the braces keeps them as they are. */
#pragma once

#include "base/text.h"

/* Appends the value of the placeholder NAME to OUT, which holds the text so far. */
typedef void TemplateFill(GString *out, const char *name, void *data);

char *template_expand(const char *text, TemplateFill *fill, void *data);

/* The placeholders that every workload has, even without a matrix. */
extern const char *const template_builtin_names[];

/* If a placeholder starts at AT, returns its name and points *END past it. Go's {{.Field}} and the like are
 * not placeholders. */
char *template_name_at(const char *at, const char **end);

/* TEXT with its {{braces}} escaped, for a program that copies a user's text into a suite. Placeholders that
 * are named in KEEP, which may be NULL, are not escaped. */
char *template_escape(const char *text, const char *const *keep);
