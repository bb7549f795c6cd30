/* Log lines in hep-score's form, since sites' scripts look for them. */
#include "base/text.h"
#include "cli/hep-score-job.h"

#include <stdio.h>
#include <time.h>

void hep_log(const char *level, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format), *shown = text_printable(text, strlen(text));
    char now[32];
    strftime(now, sizeof now, "%Y-%m-%d %H:%M:%S", localtime(&(time_t){ time(NULL) }));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(shown), "\n", -1);
    for (char **line = lines; *line; line++)
        fprintf(stderr, "%s hepscore [%s] %s\n", now, level, *line);
}

void hep_warn(HepJob *job, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    hep_log("WARNING", "%s", text);
    json_array_append_new(job->warnings, json_text(text));
}

int hep_log_error(const Error *error, int exit_code)
{
    hep_log("ERROR", "%s", error->message);
    if (error->hint)
        hep_log("ERROR", "  hint: %s", error->hint);
    return exit_code;
}

bool hep_log_problems(HepJob *job, Problems *problems)
{
    problems_sort(problems);
    EACH(const Problem, problem, problems->all) {
        bool warning = problem->warning;
        if (warning)
            hep_warn(job, "%s", problem->error->message);
        else
            hep_log("ERROR", "%s", problem->error->message);
        if (problem->error->hint)
            hep_log(warning ? "WARNING" : "ERROR", "  hint: %s", problem->error->hint);
    }
    return problems->errors == 0;
}

void hep_log_banner(const HepJob *job, const char *dir)
{
    const HepConfig *config = job->config;
    char date[32];
    hep_log("INFO", "%s Benchmark, by seatrial " SEATRIAL_VERSION " as hep-score %s", config->name,
            hep_release_names[config->release]);
    hep_log("INFO", "Config Hash:         %s", config->hash);
    hep_log("INFO", "System:              %s", job->host.system);
    hep_log("INFO", "Container Execution: %s", config->engine);
    hep_log("INFO", "Implementation:      %s", job->host.implementation);
    hep_log("INFO", "Registry:            %s", config->registry);
    hep_log("INFO", "Output:              %s", dir);
    hep_log("INFO", "Date:                %s",
            ctime_r(&(time_t){ (time_t)job->started }, date) ? date : "unknown");
}
