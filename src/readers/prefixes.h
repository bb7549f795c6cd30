/* Recognises the prefixes that launchers and log collectors put before a line. A line may only look as if it
 * had one, and the caller must decide that, since the signs differ between a benchmark's log and a
 * kernel's. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define HOST_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS G_CSET_A_2_Z "_.-"
#define HEADING_RULE "---------------"

/* What follows SHAPE at AT, or NULL. In a shape, 9 is a digit, # is several, a is a letter, _ is any
 * blanks, * is the rest of a word, and @ is a host's name. */
char *prefix_after_shape(char *at, const char *shape);

/* The end of the host, rank, pod or time that the line at AT starts with, or NULL. */
char *prefix_end(char *at);

/* Returns the name within PREFIX, or NULL if it has none, as with a time stamp. PREFIX is modified. HOST is
 * set if the name has the form that pdsh gives a host. */
const char *prefix_name(char *prefix, bool *host);

/* mpirun tags each piece of a line that is written in pieces. This moves the text between FROM and END down
 * to TO without those tags, and returns its new end. */
char *prefix_copy_untagged(char *to, char *from, char *end);

/* dshbak and clush -b put "node[1-4]" or "node[1-4] (4)" between two rules. If LINE is the first rule, this
 * gives the hosts and their LENGTH, and otherwise NULL. */
const char *prefix_heading(const char *line, size_t *length);
