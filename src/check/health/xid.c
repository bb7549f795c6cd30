/* The groups follow the first action that NVIDIA's catalogue of October 2025 gives for each code. */
#include "check/health/xid.h"

#include <string.h>

#define RESET "drain the node and reset the GPU with 'nvidia-smi -r', or reboot; replace the GPU if it recurs"
#define WATCH "nothing yet; have the GPU looked at if it keeps recurring"
#define RESET_FABRIC "drain the node and reboot it; if it recurs, have the GPU board and its links inspected"
#define LOOK_UP                                                                                              \
    "look it up in NVIDIA's catalogue; once it is dealt with, `seatrial check --since` leaves it out"

enum { XID_RECOVERY_ACTION = 154 };

typedef struct {
    const char *codes; /* separated by blanks; a dash makes a range */
    LogMeaning meaning;
    const char *word; /* that the line must have too, or NULL */
} CodeRule;

static const CodeRule xids[] = {
    { "79",
      { LAYER_HARDWARE, HEALTH_FAIL, "it fell off the bus",
        "drain the node and power-cycle it; if it recurs, check the GPU's seating, power and cooling" } },
    { "48 94 95 140 171 172", { LAYER_HARDWARE, HEALTH_FAIL, "an uncorrectable memory error", RESET } },
    { "64", { LAYER_HARDWARE, HEALTH_FAIL, "bad memory could not be remapped", RESET } },
    { "119 120", { LAYER_HARDWARE, HEALTH_FAIL, "its GSP firmware hung or failed", RESET } },
    { "46 62 109 158 167 169", { LAYER_HARDWARE, HEALTH_FAIL, "it hung", RESET } },
    { "110 151", { LAYER_HARDWARE, HEALTH_FAIL, "a security fault stopped it", RESET } },
    { "143", { LAYER_HARDWARE, HEALTH_FAIL, "it failed to start", RESET } },
    { "156", { LAYER_HARDWARE, HEALTH_FAIL, "it retired a faulty unit", RESET } },
    { "154", { LAYER_HARDWARE, HEALTH_FAIL, "the driver asks for a reset or a reboot", RESET } },
    { "54",
      { LAYER_HARDWARE, HEALTH_FAIL, "its auxiliary power is not connected",
        "switch the node off and reseat the GPU's power cables" } },
    { "144-150", { LAYER_FABRIC, HEALTH_WARN, "a non-fatal NVLink error", WATCH }, "Nonfatal" },
    { "74 136 144-150 155", { LAYER_FABRIC, HEALTH_FAIL, "an NVLink failed", RESET_FABRIC } },
    { "63 160",
      { LAYER_ECC, HEALTH_WARN, "it set bad memory aside",
        "unless it has been reset since, reset the GPU to finish the repair" } },
    { "92", { LAYER_ECC, HEALTH_WARN, "many corrected memory errors", WATCH } },
    { "157 161", { LAYER_HARDWARE, HEALTH_WARN, "it could not retire a faulty part", WATCH } },
    { "8 11 13 25 31 32 39-41 43 45 60 68-72 75-77 80 82-86 88 89 96-105 126-135 139",
      { LAYER_PROCESSES, HEALTH_WARN, "an application's error and no hardware fault",
        "debug that application; suspect the GPU only if correct programs fail on it alone" } },
    { "37 38 44 66 67 93 106 107 121 137 141 152 153 162-165",
      { LAYER_DRIVER, HEALTH_WARN, "an event for which NVIDIA asks no action", WATCH } },
    { NULL, { LAYER_HARDWARE, HEALTH_UNVERIFIED, "an error that seatrial does not know", LOOK_UP } },
};

#define ANY_CODE "0-99999"

static const CodeRule sxids[] = {
    { "12020 22003 22011 23001-23017",
      { LAYER_FABRIC, HEALTH_FAIL, "an error that is fatal to the whole fabric", RESET_FABRIC } },
    { ANY_CODE,
      { LAYER_FABRIC, HEALTH_WARN, "a non-fatal error",
        "nothing yet; have the GPU board looked at if it keeps recurring" },
      "on-fatal" },
    { ANY_CODE, { LAYER_FABRIC, HEALTH_FAIL, "a fatal error", RESET_FABRIC }, "atal" },
    { NULL, { LAYER_FABRIC, HEALTH_UNVERIFIED, "an error that seatrial does not know", LOOK_UP } },
};

static bool lists(const char *codes, int code)
{
    for (char *end; *codes; codes = end) {
        long first = strtol(codes, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (code >= first && code <= last)
            return true;
    }
    return false;
}

static bool says(const LogLine *line, const char *word)
{
    return memmem(line->message, (size_t)(line->end - line->message), word, strlen(word));
}

static const LogMeaning *look_up(const CodeRule *rule, int code, const LogLine *line)
{
    while (rule->codes && !(lists(rule->codes, code) && (!rule->word || says(line, rule->word))))
        rule++;
    return &rule->meaning;
}

const LogMeaning *xid_meaning(int code, const LogLine *line)
{
    return code == XID_RECOVERY_ACTION && says(line, "to 0x0 (None)") ? NULL : look_up(xids, code, line);
}

const LogMeaning *sxid_meaning(int code, const LogLine *line)
{
    return look_up(sxids, code, line);
}
