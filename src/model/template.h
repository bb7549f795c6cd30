/* {{name}} placeholders in a suite's text. A backslash before the braces keeps them as they are. */
#pragma once

#include "base/text.h"

/* Appends the value of the placeholder NAME to OUT, which holds the text so far. */
typedef void TemplateFill(GString *out, const char *name, void *data);

char *template_expand(const char *text, TemplateFill *fill, void *data);

/* The names that need no matrix. */
extern const char *const template_builtin_names[];

/* If a placeholder starts AT, its name; END gets what follows it. Go's {{.Field}} and the like are text. */
char *template_name_at(const char *at, const char **end);

/* TEXT with its {{braces}} escaped, for a program that puts someone's words into a suite. Placeholders
 * named in KEEP, which may be NULL, stay live. */
char *template_escape(const char *text, const char *const *keep);
