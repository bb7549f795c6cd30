/* hyperfine's JSON. Each time that it ran a command is a run. */
#include "base/text.h"
#include "readers/documents.h"
#include "readers/formats.h"

#include <math.h>

/* REPEAT counts the benchmarks of this command in the file, which may differ in what prepared them. */
static ToolRun *begin_run(ToolLog *log, const json_t *result, json_int_t repeat)
{
    ToolRun *run = tool_run_begin(log);
    const char *name;
    json_t *value;
    json_object_foreach(json_at(result, "parameters"), name, value)
        if (strcmp(name, "command") != 0)
            tool_run_label(run->setting, name, json_string_value(value) ?: json_text_at(value, "value"));
    tool_run_label(run->params, "command", json_text_at(result, "command"));
    tool_run_label(run->setting, "name", json_text_at(result, "name"));
    if (repeat > 1 && !json_object_size(run->setting))
        json_object_set_new(run->setting, "benchmark", json_sprintf("%lld", repeat));
    return run;
}

/* NUMBER counts from 1. A code of NaN stands for a signal. */
static void add_execution(ToolRun *run, size_t number, double seconds, double memory, double code)
{
    if (isnan(code))
        tool_run_fail(run, 0, "run %zu of the command has no exit code: a signal ended it", number);
    else if (code != 0)
        tool_run_fail(run, 0, "run %zu of the command exited with %.0f", number, code);
    if (!(seconds >= 0))
        tool_run_fail(run, 0, "run %zu of the command has no time", number);
    tool_run_add(run, "seconds", seconds, (Measure){ "s", .lower = true });
    tool_run_add(run, "memory", memory > 0 ? memory : NAN, (Measure){ "B", .lower = true, .detail = true });
}

static double measured(const json_t *measurement, const char *name, const char *unit)
{
    const json_t *quantity = json_at(measurement, name);
    return text_is(json_text_at(quantity, "unit"), unit) ? json_figure_at(quantity, "value") : NAN;
}

/* Release 2 has an object for each run. Earlier releases have parallel arrays, and the earliest have no exit
 * codes. */
static void read_result(ToolLog *log, const json_t *result, json_int_t repeat, long line)
{
    const json_t *times = json_at(result, "times"), *codes = json_at(result, "exit_codes"),
                 *measurements = json_at(result, "measurements");
    if (!json_array_size(times) && !json_array_size(measurements))
        tool_run_fail(begin_run(log, result, repeat), line, "a command has no times");
    EACH_JSON(time, times)
        add_execution(begin_run(log, result, repeat), time_index + 1, json_figure_value(time),
                      json_figure_value(json_array_get(json_at(result, "memory_usage_byte"), time_index)),
                      codes ? json_figure_value(json_array_get(codes, time_index)) : 0);
    EACH_JSON(each, measurements)
        add_execution(begin_run(log, result, repeat), each_index + 1,
                      measured(each, "time_wall_clock", "second"),
                      measured(each, "memory_peak_resident", "byte"), json_figure_at(each, "exit_code"));
}

static void read_hyperfine(ToolLog *log)
{
    Documents documents = { strstr(log->text, "\"command\"") ? log->text : "", "results" };
    while (documents_next(&documents)) {
        json_auto_t *counts = json_object();
        if (!documents.object)
            documents_check(&documents, tool_run_begin(log));
        EACH_JSON(result, json_at(documents.object, "results")) {
            const char *command = json_text_at(result, "command");
            if (!command)
                continue;
            json_int_t repeat = json_integer_value(json_object_get(counts, command)) + 1;
            json_object_set_new(counts, command, json_integer(repeat));
            read_result(log, result, repeat, documents.line);
        }
    }
}

const ToolFormat format_hyperfine = { "hyperfine",
                                      { "\"exit_codes\"", "\"times\": [", "\"hyperfine_version\"",
                                        "Range (min " },
                                      "run hyperfine with --export-json, and give that file",
                                      read_hyperfine };
