/* Tells a user who lacks a right where to get it. */
#pragma once

typedef struct {
    const char *group, *resource, *verb; /* "batch", "jobs", "list"; a subresource is written "pods/log" */
    const char *namespace;               /* NULL for the whole cluster */
} Right;

/* What to ask an administrator for: the rule, and the file in deploy/ that has it, if one does. OWN_NAMESPACE
 * is the one that the run uses. The caller frees the text. */
char *right_remedy(const Right *right, const char *own_namespace);
