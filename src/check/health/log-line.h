/* Reads what dmesg, the journal, syslog and NVIDIA's fabric manager put before a message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { LOGGED_BY_OTHER, LOGGED_BY_KERNEL, LOGGED_BY_FABRIC_MANAGER } LogAuthor;

typedef enum {
    LOG_CLOCK_NONE,
    LOG_CLOCK_UPTIME,
    LOG_CLOCK_UTC,
    LOG_CLOCK_LOCAL, /* a date in an unknown zone, read as if in UTC */
} LogClock;

typedef struct {
    const char *message, *end; /* both point into the log */
    const char *program;       /* where its name starts, if a program other than the kernel logged the line */
    LogAuthor author;
    LogClock clock;
    /* In seconds, or NaN. A date without a year gets the latest year that is not in the future. */
    double time;
    double sequence; /* of a record of /dev/kmsg, or NaN */
    char host[64];   /* empty unless the line names it */
} LogLine;

/* Parses the line at START. If it has no known prefix, all of it is the message. */
LogLine log_line_read(const char *start);

/* The time of a date in UTC, or NaN if there is no such date. */
double log_date(int year, int month, int day, int hour, int minute, int second);
