/* What the lines of a kernel log mean. docs/kernel-log.md lists the rules. */
#pragma once

#include "check/health/log-line.h"
#include "model/finding.h"

typedef struct {
    Layer layer;
    Health health;
    const char *what, *fix;
    /* For a warning: when it makes a fleet refuse a node whose peers do not have it. */
    enum { LOG_TOLERATED, LOG_ODD_UNDER_LOAD, LOG_ODD } odd;
} LogMeaning;

enum { LOG_SHORTEST_MARK = 7, LOG_BURST_LINES = 5 };

/* What a line that is no fault tells about later ones. An adapter's SCSI host number is the code. */
typedef enum {
    LOG_CLUE_NONE,
    LOG_CLUE_BOOT,
    LOG_CLUE_USB_ADAPTER,
    LOG_CLUE_OTHER_ADAPTER,
    LOG_CLUE_DISK
} LogClue;

typedef struct {
    const char *mark; /* every such line has it, and few others do */
    /* What the message must match too, or NULL. Its group "part" names the part, which is otherwise the first
     * PCI address in the message. Its group "code" is for decode. */
    const char *pattern;
    const char *noun; /* goes before the part's name */
    LogMeaning meaning;
    const char *code_name;
    const LogMeaning *(*decode)(int code, const LogLine *line); /* replaces meaning; NULL for no fault */
    int more_lines;                                             /* that the pattern may go on over */
    bool burst;          /* it takes LOG_BURST_LINES lines within a day and a boot */
    const char *excuse;  /* in a log that has this text anywhere, it only warns */
    const char *program; /* part of the name of the one program besides the kernel that may log it */
    LogClue clue;
} LogRule;

/* It ends with a row of zeros. Of the rules with one mark, the first that matches takes the line. */
extern const LogRule log_rules[];

#define PCI_ADDRESS_PATTERN "[[:xdigit:]]{4,8}:[[:xdigit:]]{2}:[[:xdigit:]]{2}(?:\\.[0-7])?"
