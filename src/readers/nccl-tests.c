/* nccl-tests and rccl-tests. A row is printed in three pieces, and other output can land between them. */
#include "base/text.h"
#include "readers/nccl-table.h"
#include "transport/nccl-log.h"

#include <math.h>

enum { MOST_WORDS = 48 };

/* Whether the figures belong to ROW: the bandwidth is its size over the time, as far as they are printed. */
static bool adds_up(const NcclTable *table, const NcclRow *row, const Word *cells, const NcclHalf *half)
{
    double blur = memchr(cells[0].at, 'e', (size_t)cells[0].length) ? 0.06 : 0.01;
    double rate = row->size / half->time / 1000, n = (double)MAX(table->ranks, 1);
    bool fits = fabs(half->algbw - rate) <= blur * rate + 0.006 ||
                fabs(half->algbw - rate * (n - 1) / n) <= blur * rate + 0.006;
    return fits && half->busbw <= 2 * half->algbw + 0.02 && half->busbw >= (n > 1) * half->algbw / 2 - 0.02 &&
           word_decimals(cells[1]) && word_decimals(cells[2]);
}

/* Reads halves of the open row from WORDS. Unless WORDS are EXACTLY the row's cells, each half must pass
 * adds_up. */
static void take_halves(NcclTable *table, const Word *words, int count, bool exact)
{
    NcclRow *row = &table->row;
    for (int i = 0; row->halves < table->sides && i + table->check < count; i++) {
        Word check = words[i + table->check];
        NcclHalf half = { word_number(words[i]), word_number(words[i + 1]), word_number(words[i + 2]),
                          word_number(check), !g_str_has_prefix(check.at, "N/A") };
        if (!(half.time >= 0 && half.algbw >= 0 && half.busbw >= 0) ||
            (half.checked && (!g_ascii_isdigit(*check.at) || word_decimals(check) == 2)) ||
            !(exact || adds_up(table, row, words + i, &half))) {
            exact = false;
            continue;
        }
        /* Other output may have added digits to the last cell, so only the footer can say whether values were
         * wrong. */
        if (!exact && i + table->width < count && isnan(word_number(words[i + table->width])))
            half.wrong = NAN;
        row->strayed |= i > 0 && !row->halves;
        row->half[row->halves++] = half;
        i += table->width - 1;
    }
    if (row->halves == table->sides)
        nccl_end_row(table);
}

/* WORDS start at the size. */
static void begin_row(NcclTable *table, const Word *words, int count, long line)
{
    static const char *const redops[] = { "sum", "none", "prod", "min", "max", "avg", "mulsum", NULL };
    nccl_end_row(table);
    NcclRow *row = &table->row;
    const NcclType *type = nccl_type_of(words[2]);
    *row = (NcclRow){ line, word_number(words[0]), word_number(words[1]), type->size, .type = type->name };
    int next = 3;
    for (const char *const *redop = redops; next == 3 && next < count && *redop; redop++)
        if (g_str_has_prefix(words[next].at, *redop))
            g_strlcpy(row->redop, *redop, sizeof row->redop), next++;
    if ((row->size && !(fmod(row->size, row->count * row->element) == 0)) ||
        (*table->last.redop && !*row->redop)) {
        tool_run_fail(table->run, line, "other output has broken the start of this row");
        row->line = 0;
        return;
    }
    if (table->has_root && next < count) {
        double root = word_number(words[next]);
        row->rooted = *words[next++].at != '-';
        row->root = root > 0 && root < 1e9 ? (long)root : 0;
    }
    if (!table->headed)
        tool_run_cut_off(table->run, line, "the headings of its table");
    take_halves(table, words + next, count - next,
                count - next == table->sides * table->width + 2 * table->stamped);
    row->strayed |= !row->halves;
}

static void read_headings(NcclTable *table, const Word *words, int count)
{
    int first = -1;
    for (int i = 0; i < count; i++) {
        bool starts_half = i + 1 < count && word_is(words[i + 1], "algbw");
        table->has_redop |= word_is(words[i], "redop");
        table->has_root |= word_is(words[i], "root");
        if (starts_half && first >= 0)
            table->width = MAX(NCCL_HALF, i - first);
        else if (starts_half)
            first = i;
        if (first >= 0 && i - first >= NCCL_HALF - 1 && word_is(words[i], "#wrong") && !table->counts_wrong)
            table->counts_wrong = true, table->check = i - first;
    }
    table->stamped = count > 0 && word_is(words[count - 1], "timestamp");
    if (first >= 0 && word_is(words[first], "cputime"))
        tool_run_label(table->run->variant, "time", "cputime");
    table->headed = true;
}

static void read_footer(NcclTable *table, const char *text, long line)
{
    Word value = word_after(text, ":");
    bool bounds = g_str_has_prefix(text, "Out");
    nccl_end_row(table);
    if (!isnan(word_number(value)))
        attempt_note(table->run->attempt, bounds ? "out_of_bounds" : "avg_busbw",
                     json_real(word_number(value)));
    table->run->attempt->wrong_answer |= bounds && word_number(value) > 0;
    if (strstr(text, "FAILED") || (bounds && word_number(value) > 0))
        tool_run_fail(table->run, line, "it reports '%s'", text), table->reported = true;
    table->bounded |= bounds && g_ascii_isdigit(*value.at);
    table->averaged |= !bounds && value.length;
}

/* TEXT follows a #. Returns whether it is one of the tool's own remarks. */
static bool read_remark(NcclTable *table, ToolLog *log, const char *text, long line)
{
    Word words[MOST_WORDS];
    text += strspn(text, " \t");
    if (g_str_has_prefix(text, "Collective test starting:")) {
        nccl_begin_table(table, log, line);
        nccl_name_program(table, word_after(text, ":"));
    } else if (g_str_has_prefix(text, "nThread ")) {
        if (!table->run || table->begun || table->headed)
            nccl_begin_table(table, log, line);
        table->begun = true;
        nccl_label_options(
            table, word_number(word_after(text, "nThread ")), word_number(word_after(text, "nGpus ")),
            word_number(word_after(text, "agg iters:")), word_number(word_after(text, "graph:")));
        tool_run_label_number(table->run->variant, "unaligned", word_number(word_after(text, "unalign:")));
        nccl_label_sizes(table->run, word_number(word_after(text, "minBytes")),
                         word_number(word_after(text, "maxBytes")));
    } else if (table->run && g_str_has_prefix(text, "Blocking Enabled")) {
        tool_run_label(table->run->variant, "blocking", line_after(text, ":"));
    } else if (g_str_has_prefix(text, "in-place") || g_str_has_prefix(text, "out-of-place")) {
        if (!table->run || table->averaged)
            nccl_begin_table(table, log, line);
        table->in_place = *text == 'i';
        table->sides = table->in_place || !strstr(text, "in-place") ? 1 : 2;
    } else if (g_str_has_prefix(text, "size ") && strstr(text, "busbw")) {
        if (!table->run || table->averaged)
            nccl_begin_table(table, log, line);
        if (strstr(strstr(text, "busbw") + 1, "busbw"))
            table->sides = 2, table->in_place = false;
        read_headings(table, words, line_words(text, words, MOST_WORDS));
    } else if (table->run && g_str_has_prefix(text, "Rank ") && strstr(text, " Pid ")) {
        const char *address = line_after(text, "[") ?: "";
        nccl_add_member(table->hosts, word_after(text, " on "));
        nccl_add_member(table->groups, word_after(text, " Group "));
        nccl_add_member(table->devices, (Word){ address, (int)strcspn(address, "]") });
        table->ranks++;
    } else if (table->run && (g_str_has_prefix(text, "Out of bounds values") ||
                              g_str_has_prefix(text, "Avg bus bandwidth"))) {
        read_footer(table, text, line);
    } else {
        return false;
    }
    return true;
}

static bool is_count(Word word)
{
    return g_ascii_isdigit(*word.at) && !word_decimals(word) && word_number(word) < 0x1p53;
}

static void read_line(NcclTable *table, ToolLog *log, const char *text, long line)
{
    Word words[MOST_WORDS];
    const char *remark = strchr(text, '#');
    if (remark && read_remark(table, log, remark + 1, line))
        return;
    const char *failure = strstr(text, " failure ");
    if ((failure && g_strrstr_len(text, failure - text, "Test ")) || strstr(text, "Test timeout (") ||
        g_str_has_prefix(text, "Invalid number of GPUs")) {
        if (!table->run)
            nccl_begin_table(table, log, line);
        table->reported = true;
        tool_run_fail(table->run, line, "it reports '%s'", text);
    }
    /* Columns are set apart by two spaces, which most other output lacks. */
    int count =
        table->row.line || strstr(text, "  ") || strchr(text, '\t') || g_ascii_isdigit(text[*text == ' '])
            ? line_words(text, words, MOST_WORDS)
            : 0;
    for (int i = 0; i + 2 < count; i++)
        if (g_ascii_isalpha(*words[i + 2].at) && is_count(words[i]) && is_count(words[i + 1]) &&
            nccl_type_of(words[i + 2])) {
            if (!table->run || table->averaged)
                nccl_begin_table(table, log, line);
            begin_row(table, words + i, count - i, line);
            return;
        }
    if (table->row.line)
        take_halves(table, words, count, false);
}

/* What NCCL prints around a table, and what comes before its title. */
typedef struct {
    GArray *hosts; /* of NodeTransport */
    json_t *variant;
} Surroundings;

static void read_surroundings(Surroundings *around, const char *text)
{
    nccl_log_read_line(around->hosts, text);
    const char *set = strstr(text, " set by environment to "), *name = set;
    while (name && name > text && name[-1] != ' ')
        name--;
    if (set)
        nccl_label_variable(around->variant, (Word){ name, (int)(set - name) }, word_after(set, " to "));
    else if (*text == '#')
        tool_run_label_word(around->variant, "nccl", word_after(text, "nccl-library="));
}

static void add_transports(NcclTable *table, GArray *hosts)
{
    if (json_object_size(table->hosts) == 1)
        return; /* on one host the network was chosen, but never used */
    json_auto_t *networks = json_object();
    bool indirect = false;
    for (guint i = 0; i < hosts->len; i++) {
        const NodeTransport *node = &g_array_index(hosts, NodeTransport, i);
        const char *network = transport_is_nvlink(node)    ? "NVLink"
                              : transport_is_sockets(node) ? "Socket"
                                                           : node->network;
        nccl_add_member(networks, (Word){ network, (int)strlen(network) });
        indirect |= node->gpudirect == DIRECT_OFF && !transport_is_sockets(node);
    }
    nccl_label_members(table->run->variant, "network", networks);
    tool_run_label(table->run->variant, "gpudirect", indirect ? "off" : NULL);
    /* Often only the first host's messages are kept, though the table lists the others. */
    const char *name;
    json_t *unused;
    json_object_foreach(table->hosts, name, unused) {
        NodeTransport silent = NODE_TRANSPORT_UNKNOWN;
        g_strlcpy(silent.host, name, sizeof silent.host);
        if (hosts->len == 1 && !text_is(g_array_index(hosts, NodeTransport, 0).host, silent.host))
            g_array_append_val(hosts, silent);
    }
    if (hosts->len > 1)
        table->run->attempt->transports = g_array_ref(hosts);
}

static void read_tables(ToolLog *log)
{
    NcclTable table = { 0 };
    Lines lines = { log->text };
    Surroundings around = { g_array_new(FALSE, FALSE, sizeof(NodeTransport)), json_object() };
    guint first = log->runs->len;
    long starts = 0, ranks = 0, footers = 0;
    bool lone = true; /* no process has had a partner or reported a failure */
    while (lines_next(&lines)) {
        read_line(&table, log, lines.text, lines.number);
        read_surroundings(&around, lines.text);
        lone &= !table.reported && !(table.run && table.run->attempt->wrong_answer);
        if (lone && *lines.text == '#') {
            starts += g_str_has_prefix(lines.text, "# nThread 1 nGpus 1 ");
            footers += g_str_has_prefix(lines.text, "# Avg bus bandwidth");
            ranks += !!strstr(lines.text, " Pid ");
            lone = !(word_number(word_after(lines.text, " Rank ")) > 0);
        }
        /* What NCCL says after a table's footer belongs to the next. */
        if (table.run && table.averaged && !table.closed) {
            table.closed = true;
            add_transports(&table, around.hosts);
            json_object_update(table.run->variant, around.variant);
            json_object_clear(around.variant);
            g_array_unref(around.hosts);
            around.hosts = g_array_new(FALSE, FALSE, sizeof(NodeTransport));
        }
    }
    if (table.run && !table.closed)
        json_object_update(table.run->variant, around.variant);
    nccl_end_table(&table, lines.number);
    g_array_unref(around.hosts);
    json_decref(around.variant);
    /* Processes that each ran alone interleave their tables, which looks like a crash but is none if they all
     * ended well. */
    for (guint i = first; lone && starts > 1 && ranks == starts && footers == starts && i < log->runs->len;
         i++) {
        ToolRun *run = log->runs->pdata[i];
        run->attempt->outcome = OUTCOME_OK;
        nccl_judge_nothing(run);
    }
}

static void read_nccl_tests(ToolLog *log)
{
    read_tables(log);
    nccl_read_json(log);
}

const ToolFormat format_nccl_tests = { "nccl-tests",
                                       { "# nThread ", "# Collective test starting", "# Avg bus bandwidth",
                                         "\"nccl_version\"" },
                                       "keep all that a program such as all_reduce_perf prints",
                                       read_nccl_tests,
                                       .counts_processes = true,
                                       .writers = WRITERS_FIRST };
