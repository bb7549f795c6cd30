#include "check/health/log-line.h"

#include "base/os/clock.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { MOST_NUMBERS = 8, DAY_S = 86400 };

#define FABRIC_MANAGER_PREFIX "[M _N N N:N:N] [W] [tid N]"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

static int month_at(const char *text)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (size_t i = 0; i < 12; i++)
        if (strncmp(text, names + 3 * i, 3) == 0)
            return (int)i + 1;
    return 0;
}

/* If the text at AT has that SHAPE, moves AT past it. Otherwise returns false and leaves AT alone. In a
 * shape, N is a whole number and M the name of a month, and both are stored in NUMBERS. 9 is one digit, W is
 * a word, and _ is any number of blanks. Regular expressions would take seconds over a large syslog. */
static bool take(const char **at, const char *shape, double *numbers)
{
    const char *text = *at;
    for (; *shape; shape++) {
        const char *start = text;
        if (*shape == 'N') {
            for (*numbers = 0; g_ascii_isdigit(*text) && text - start < 18; text++)
                *numbers = 10 * *numbers + (*text - '0');
            numbers++;
        } else if (*shape == 'M') {
            text += (*numbers++ = month_at(text)) > 0 ? 3 : 0;
        } else if (*shape == 'W') {
            while (g_ascii_isalnum(*text))
                text++;
        } else if (*shape == '_') {
            text += strspn(text, " \t");
        } else {
            text += *shape == '9' ? g_ascii_isdigit(*text) : *text == *shape;
        }
        if (text == start && *shape != '_')
            return false;
    }
    *at = text;
    return true;
}

static bool skip(const char **at, const char *shape)
{
    double numbers[MOST_NUMBERS];
    return take(at, shape, numbers);
}

double log_date(int year, int month, int day, int hour, int minute, int second)
{
    if (year < 1970 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 ||
        minute > 59 || second > 60)
        return NAN;
    return (double)timegm(&(struct tm){ second, minute, hour, day, month - 1, year - 1900 });
}

static int small(double number)
{
    return (int)fmin(number, 10000);
}

static void set_date(LogLine *line, double year, double month, double day, const double *time)
{
    line->time =
        log_date(small(year), small(month), small(day), small(time[0]), small(time[1]), small(time[2]));
    line->clock = isnan(line->time) ? LOG_CLOCK_NONE : LOG_CLOCK_LOCAL;
}

static void take_zone(const char **at, LogLine *line)
{
    const char *zone = *at;
    double offset = 0;
    if (skip(at, "+99:99") || skip(at, "-99:99") || skip(at, "+9999") || skip(at, "-9999"))
        offset = (*zone == '-' ? -60 : 60) *
                 (600 * (zone[1] - '0') + 60 * (zone[2] - '0') + 10 * ((*at)[-2] - '0') + ((*at)[-1] - '0'));
    else if (!skip(at, "Z") && !skip(at, " UTC"))
        return;
    line->time -= offset;
    line->clock = line->clock == LOG_CLOCK_LOCAL ? LOG_CLOCK_UTC : line->clock;
}

/* The dates of the journal and of syslog, which are followed by a host and a program. */
static bool take_syslog_date(const char **at, LogLine *line)
{
    double n[MOST_NUMBERS];
    const char *start = *at;
    if (take(at, "M _N N:N:N", n)) {
        double tomorrow = clock_date() + DAY_S;
        struct tm date;
        gmtime_r(&(time_t){ (time_t)tomorrow }, &date);
        set_date(line, date.tm_year + 1900, n[0], n[1], n + 2);
        if (line->time > tomorrow)
            set_date(line, date.tm_year + 1899, n[0], n[1], n + 2);
        skip(at, ".N");
    } else if (take(at, "N-N-NTN:N:N", n)) {
        set_date(line, n[0], n[1], n[2], n + 3);
        if (skip(at, ",999999")) /* only dmesg writes a comma */
            line->author = LOGGED_BY_KERNEL;
        skip(at, ".N");
        take_zone(at, line);
    } else if (take(at, "W N-N-N N:N:N", n)) {
        set_date(line, n[0], n[1], n[2], n + 3);
        take_zone(at, line);
        if (line->clock != LOG_CLOCK_UTC && !skip(at, " W") && !skip(at, " +N"))
            skip(at, " -N");
    } else if (skip(at, "9999999999.999999")) {
        line->time = g_ascii_strtod(start, NULL);
        line->clock = LOG_CLOCK_UTC;
    }
    return *at > start;
}

static bool take_uptime(const char **at, double *seconds)
{
    const char *start = *at;
    if (!skip(at, "[_N.999999]") && !skip(at, "[_N.999999 <_N.N>]"))
        return false;
    *seconds = g_ascii_strtod(start + 1, NULL);
    if (!skip(at, "[_TN]")) /* the thread or the CPU that logged it */
        skip(at, "[_CN]");
    return true;
}

static bool take_bracketed_time(const char **at, LogLine *line)
{
    double n[MOST_NUMBERS];
    if (take_uptime(at, &line->time)) {
        line->clock = LOG_CLOCK_UPTIME;
        line->author = LOGGED_BY_KERNEL;
    } else if (take(at, "[W M _N N:N:N N] ", n)) {
        set_date(line, n[5], n[0], n[1], n + 2);
        /* A web server's log has the same dates, and then a level in brackets. */
        line->author = **at == '[' ? line->author : LOGGED_BY_KERNEL;
    } else if (take(at, FABRIC_MANAGER_PREFIX, n)) {
        set_date(line, n[2], n[0], n[1], n + 3);
        line->author = LOGGED_BY_FABRIC_MANAGER;
    } else if (skip(at, "[M_N N:N]") || skip(at, "[_+N.999999]")) { /* dmesg -H */
        line->author = LOGGED_BY_KERNEL;
    } else {
        return false;
    }
    return true;
}

static void set_host(LogLine *line, const char *name, size_t length)
{
    g_snprintf(line->host, sizeof line->host, "%.*s", (int)MIN(length, sizeof line->host), name);
}

/* Whether NAME is really the first word of a kernel message that has a rule. When root writes a line to
 * /dev/kmsg and its first word ends in a colon, the journal mistakes that word for a program's name. */
static bool starts_kernels_message(const char *name)
{
    static const char *const words[] = {
        "NVRM",   "nvidia-nvswitch",
        "amdgpu", "mce",
        "MCE",    "NMI",
        "CPU",    "watchdog",
        "BUG",    "Oops",
        "INFO",   "rcu",
        "nfs",    "BTRFS",
        "ata",    "blk_update_request",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        const char *rest = g_str_has_prefix(name, words[i]) ? name + strlen(words[i]) : "";
        if (skip(&rest, ": ") || skip(&rest, "N: "))
            return true;
    }
    return false;
}

/* Parses "HOST PROGRAM[PID]: ". Many of the kernel's own messages look like that, so after a time in dmesg's
 * format it counts only if it names the kernel or has a PID. */
static void take_sender(const char **at, LogLine *line)
{
    const char *host = *at + strspn(*at, " "), *program = host + strspn(host, NAME_CHARACTERS);
    size_t length = (size_t)(program - host);
    double uptime;
    if (length == 0 || !skip(&program, " "))
        return;
    if (skip(&program, "kernel: _") || skip(&program, "kernel[N]: _")) {
        line->author = LOGGED_BY_KERNEL;
        set_host(line, host, length);
        take_uptime(&program, &uptime);
        *at = program;
        return;
    }
    const char *name = program;
    program += strspn(program, NAME_CHARACTERS "/()@");
    if (skip(&program, "[N]: ") || (line->author != LOGGED_BY_KERNEL && skip(&program, ": "))) {
        if (line->author != LOGGED_BY_KERNEL)
            set_host(line, host, length);
        line->author = LOGGED_BY_OTHER;
        *at = starts_kernels_message(name) ? name : program;
        /* A fabric manager in a container logs under the container's name. */
        if (*at != name && !g_str_has_prefix(name, "unknown: ") && !skip(&program, FABRIC_MANAGER_PREFIX))
            line->program = name;
    }
}

/* A quick test that rules out most lines of other output in a paste. A prefix can start with a word only if
 * that is a month, a weekday or a syslog facility. */
static bool may_have_prefix(const char *text)
{
    if (!g_ascii_isalpha(*text))
        return g_ascii_isdigit(*text) || *text == '[' || *text == '<';
    while (g_ascii_isalnum(*text))
        text++;
    while (*text == ' ' || *text == '\t')
        text++;
    return g_ascii_isdigit(*text) || (*text == ':' && g_ascii_isalnum(text[1]));
}

static bool take_prefix(const char **at, LogLine *line)
{
    if (!may_have_prefix(*at))
        return false;
    double n[MOST_NUMBERS];
    const char *text = *at;
    if (take(&text, "N,N,N,", n) && *text && strchr("-c+", *text) && text[strcspn(text, "; \n")] == ';') {
        line->author = LOGGED_BY_KERNEL;
        line->sequence = n[1];
        line->clock = LOG_CLOCK_UPTIME;
        line->time = n[2] / 1e6;
        *at = strchr(text, ';') + 1;
        return true;
    }
    text = *at;
    if (skip(at, "kern  :W_: _"))
        line->author = LOGGED_BY_KERNEL;
    else if (!skip(at, "user  :W_: _") && !skip(at, "daemon:W_: _"))
        skip(at, "<N>");
    if (take_bracketed_time(at, line) || take_syslog_date(at, line))
        take_sender(at, line);
    return *at > text;
}

/* Recognises a kernel log that has no timestamps, by the messages that nearly every one contains. */
static bool is_kernels_message(const char *message)
{
    static const char *const starts[] = {
        "NVRM: ",       "nvidia-nvswitch", "pci 0000:", "pcieport 0000:", "mlx5_core 0000:", "amdgpu 0000:",
        "BIOS-e820: [", "EXT4-fs (",       "XFS (",     "IPv6: ADDRCONF", "audit: type=",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (*message == *starts[i] && strncmp(message, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

LogLine log_line_read(const char *start)
{
    LogLine line = { .end = strchrnul(start, '\n'), .time = NAN, .sequence = NAN };
    const char *at = start + strspn(start, " \t");
    if (!take_prefix(&at, &line)) {
        /* pdsh and clush put "HOST: " before each line, and grep puts "FILE:". */
        size_t length = strspn(at, NAME_CHARACTERS "/");
        const char *rest = at + length;
        bool host = skip(&rest, ": ");
        if ((host || skip(&rest, ":")) && take_prefix(&rest, &line)) {
            if (host && !*line.host)
                set_host(&line, at, length);
            at = rest;
        } else if (skip(&at, "kernel: ") || is_kernels_message(at)) {
            line.author = LOGGED_BY_KERNEL;
        }
    }
    line.message = at + strspn(at, " \t");
    return line;
}
