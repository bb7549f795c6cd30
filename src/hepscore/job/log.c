#include "hepscore/job/log.h"

#include "base/text.h"

#include <time.h>

void hep_log(const HepJob *job, const char *level, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    job->log(level, text);
}

void hep_warn(HepJob *job, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    hep_log(job, "WARNING", "%s", text);
    json_array_append_new(job->warnings, json_text(text));
}

int hep_log_error(const HepJob *job, const Error *error, int exit_code)
{
    hep_log(job, "ERROR", "%s", error->message);
    if (error->hint)
        hep_log(job, "ERROR", "  hint: %s", error->hint);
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
            hep_log(job, "ERROR", "%s", problem->error->message);
        if (problem->error->hint)
            hep_log(job, warning ? "WARNING" : "ERROR", "  hint: %s", problem->error->hint);
    }
    return problems->errors == 0;
}

void hep_log_banner(const HepJob *job, const char *dir)
{
    const HepConfig *config = job->config;
    char date[32];
    hep_log(job, "INFO", "%s Benchmark, by seatrial " SEATRIAL_VERSION " as hep-score %s", config->name,
            hep_release_names[config->release]);
    hep_log(job, "INFO", "Config Hash:         %s", config->hash);
    hep_log(job, "INFO", "System:              %s", job->host.system);
    hep_log(job, "INFO", "Container Execution: %s", config->engine);
    hep_log(job, "INFO", "Implementation:      %s", job->host.implementation);
    hep_log(job, "INFO", "Registry:            %s", config->registry);
    hep_log(job, "INFO", "Output:              %s", dir);
    hep_log(job, "INFO", "Date:                %s",
            ctime_r(&(time_t){ (time_t)job->started }, date) ? date : "unknown");
}
