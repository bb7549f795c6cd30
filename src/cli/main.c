/* seatrial: finds the command, parses its options, and runs it. */
#include "base/args/manual.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/print-queue.h"
#include "gpu/api.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

extern const Command command_history;
extern const Command command_run, command_resume, command_report, command_compare, command_import,
    command_check, command_snapshot, command_validate, command_suites, command_image, command_provision,
    command_clean, command_hep_score;
/* The commands below have no summary, which hides them from the help. seatrial starts the first three itself,
 * so that a GPU driver is never loaded into the runner. */
extern const Command command_check_nvml, command_sample_gpus, command_hold_settings;
extern const Command command_mask_secrets; /* started by the shim */
extern const Command command_serve_node;   /* started on each node by the ssh engine */

static const Command *const commands[] = {
    &command_run,           &command_resume,       &command_report,     &command_compare,
    &command_history,       &command_import,       &command_check,      &command_snapshot,
    &command_validate,      &command_suites,       &command_image,      &command_provision,
    &command_clean,         &command_hep_score,    &command_check_nvml, &command_sample_gpus,
    &command_hold_settings, &command_mask_secrets, &command_serve_node, NULL
};

static int print_overview(FILE *to, int exit_code)
{
    fputs("Usage: seatrial COMMAND [OPTIONS]\n\n"
          "Checks a machine or a cluster, benchmarks it, and gives a score and a verdict.\n\nCommands:\n",
          to);
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->usage.summary)
            fprintf(to, "  %-10s %s\n", (*command)->usage.name, (*command)->usage.summary);
    fputs("\nExamples:\n"
          "  seatrial run quick             score this machine in about a minute\n"
          "  seatrial run -- ./my-program   time a command\n"
          "  seatrial run --help            the options of one command\n"
          "  seatrial --version\n",
          to);
    return exit_code;
}

static const Command *find_command(const Command *const *among, const char *name, Error **err)
{
    g_autoptr(GPtrArray) names = words_new();
    for (const Command *const *command = among; *command; command++) {
        if (text_is((*command)->usage.name, name))
            return *command;
        if ((*command)->usage.summary)
            words_add(names, (*command)->usage.name, NULL);
    }
    g_autofree char *hint = text_suggest(name, words_end(names), "the commands are");
    error_set(err, "unknown command '%s'", name);
    error_hint(err, "%s", hint);
    return NULL;
}

static int dispatch(const char *name, char **argv)
{
    g_autoptr(Error) err = NULL;
    const Command *command = find_command(commands, name, &err);
    g_autofree char *action = *argv && **argv != '-' ? g_strjoin(" ", name, *argv, NULL) : NULL;
    if (command && command->actions && action) {
        command = find_command(command->actions, name = action, &err);
        argv++;
    }
    if (!command)
        return print_error(err, EXIT_USAGE);
    g_autofree void *options = g_malloc0(command->options_size);
    g_auto(Arguments) arguments = { 0 };
    if (!options_parse(&command->usage, options, NULL, argv, &arguments, &err))
        return print_error(err, EXIT_USAGE);
    if (arguments.help) {
        print_result(options_help("seatrial", &command->usage, NULL));
        return 0;
    }
    for (; !command->takes_rest && arguments.rest && *arguments.rest; arguments.rest++)
        g_ptr_array_add(arguments.operands, *arguments.rest);
    g_autofree char *hint = g_strdup_printf("see `seatrial %s --help`", name);
    int count = (int)arguments.operands->len;
    if (count < command->least || !command->run)
        return print_usage_error(hint, "%s needs %s", name, command->usage.operands);
    if (command->most >= 0 && count > command->most)
        return print_usage_error(command->takes_rest ? "put -- before a command to run" : hint,
                                 "unexpected argument '%s'",
                                 (char *)arguments.operands->pdata[command->most]);
    return command->run(options, &arguments);
}

/* Prints the man page or a shell's completion script, which the build installs. */
static int print_manual(const char *kind)
{
    g_autoptr(GPtrArray) usages = g_ptr_array_new();
    for (const Command *const *command = commands; *command; command++) {
        if ((*command)->usage.summary)
            g_ptr_array_add(usages, (void *)&(*command)->usage);
        for (const Command *const *action = (*command)->actions; action && *action; action++)
            g_ptr_array_add(usages, (void *)&(*action)->usage);
    }
    char *text = manual_write(
        &(Manual){ "seatrial", "check and benchmark a machine or a cluster",
                   ".SH EXIT STATUS\n0 for pass, 1 for fail, 2 for bad input, 3 for not\\-judged, 4 for "
                   "inconclusive.\n"
                   ".SH SEE ALSO\n.BR seatrial\\-workload (1),\nand the manual in share/doc/seatrial.\n",
                   usages },
        kind);
    if (!text)
        return print_usage_error("write man, bash or zsh after it", "--manual needs a kind");
    print_result(text);
    return 0;
}

static int choose(char **argv)
{
    g_autofree char *program = g_path_get_basename(argv[0]);
    if (text_is(program, "hep-score") || text_is(program, "hepscore"))
        return dispatch("hep-score", argv + 1);
    if (!argv[1])
        return print_overview(stderr, EXIT_USAGE);
    if (text_is(argv[1], "--version") || text_is(argv[1], "-V"))
        return printf("seatrial " SEATRIAL_VERSION " (drives GPUs through %s)\n", gpu_apis_of_build()) < 0;
    if (text_is(argv[1], "--manual"))
        return print_manual(argv[2]);
    if (text_is(argv[1], "help") && argv[2])
        return dispatch(argv[2], (char *[]){ "--help", NULL });
    if (text_is(argv[1], "--help") || text_is(argv[1], "-h") || text_is(argv[1], "help"))
        return print_overview(stdout, 0);
    return dispatch(argv[1], argv + 2);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* If we were started with a standard stream closed, fill its descriptor. Otherwise the journal could get
     * that number, and messages would be written into it. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_USAGE;
    int exit_code = choose(argv);
    if (print_queue_drain())
        return exit_code;
    if (interrupt_signal())
        return 128 + interrupt_signal();
    print_error(&(Error){ "cannot write to standard output" }, 0);
    print_queue_drain();
    return exit_code ? exit_code : EXIT_NOT_JUDGED;
}
