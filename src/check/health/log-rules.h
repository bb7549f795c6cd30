/* What the lines of a kernel log mean. docs/kernel-log.md lists the rules. */
#pragma once

#include "check/health/log-line.h"
#include "model/finding.h"

typedef struct {
    Layer layer;
    Health health;
    const char *what, *fix;
    /* For a warning: whether it fails a fleet's node if its peers do not have it. That may be never, only if
     * it was logged during the load, or always. */
    enum { LOG_TOLERATED, LOG_ODD_UNDER_LOAD, LOG_ODD } odd;
} LogMeaning;

enum { LOG_SHORTEST_MARK = 7, LOG_BURST_LINES = 5 };

/* What a harmless line tells about later ones. For an adapter, the match's code is its SCSI host number. */
typedef enum {
    LOG_CLUE_NONE,
    LOG_CLUE_BOOT,
    LOG_CLUE_USB_ADAPTER,
    LOG_CLUE_OTHER_ADAPTER,
    LOG_CLUE_DISK
} LogClue;

typedef struct {
    const char *mark; /* text that every such line contains, and few others do */
    /* A regular expression that the message must also match, or NULL. Its group "part" names the part, which
     * is otherwise the first PCI address in the message. Its group "code" is passed to decode. */
    const char *pattern;
    const char *noun; /* goes before the part's name */
    LogMeaning meaning;
    const char *code_name;
    /* If set, replaces `meaning`. It returns NULL for a harmless line. */
    const LogMeaning *(*decode)(int code, const LogLine *line);
    /* how many further lines the pattern may span */
    int more_lines;
    bool burst;          /* counts only with LOG_BURST_LINES lines in one day and one boot */
    const char *excuse;  /* if the log contains this anywhere, the rule only warns */
    const char *program; /* Part of the name of the one program, besides the kernel, that may log it. */
    LogClue clue;
} LogRule;

/* Ends with a row of zeros. Among rules with the same mark, the first that matches wins. */
extern const LogRule log_rules[];

#define PCI_ADDRESS_PATTERN "[[:xdigit:]]{4,8}:[[:xdigit:]]{2}:[[:xdigit:]]{2}(?:\\.[0-7])?"
