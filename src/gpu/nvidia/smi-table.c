/* A GPU has two rows, and since driver 450 a third:
 *
 *   |   0  NVIDIA H100 80GB HBM3          On  |   00000000:18:00.0 Off |                    0 |
 *   | N/A   34C    P0             71W /  700W |       1MiB /  81559MiB |      0%      Default |
 *   |                                         |                        |             Disabled |
 *
 * The widths differ between drivers, and a web page may have collapsed the blanks, so cells are read by their
 * words. Each is handed on as the field of `nvidia-smi -q` that it stands for. */
#include "gpu/nvidia/smi-table.h"

#include "base/text.h"
#include "gpu/nvidia/smi-fields.h"

enum { LONGEST_ROW = 256, MOST_CELLS = 4, MOST_WORDS = 16 };

#define TITLE "NVIDIA-SMI "
#define ERRED "ERR!"

typedef struct {
    const char *words[MOST_WORDS];
    int count;
} TableCell;

typedef struct {
    char text[LONGEST_ROW]; /* holds the words */
    TableCell cells[MOST_CELLS];
    int count;
} SmiRow;

typedef enum { PART_HEADING, PART_GPUS, PART_MIG, PART_PROCESSES } TablePart;

typedef struct {
    GpuDriver *driver;
    TablePart part;
    Gpu *gpu;     /* whose rows are being read, or NULL after a rule */
    int rows;     /* how many it has had */
    bool in_body; /* the rule below the present part's heading has passed */
    bool titled, ended, garbled;
} SmiTable;

/* Each of these phrases fills one column, so it is made one word. */
static void shorten_phrases(char *text)
{
    static const struct {
        const char *phrase, *word;
    } phrases[] = {
        { "Unknown Error", ERRED },
        { "GPU is lost", ERRED },
        { "GPU requires reset", ERRED },
        { "Not Supported", "N/A" },
        { "Insufficient Permissions", "N/A" },
        { "Function Not Found", "N/A" },
        { "E. Process", "Exclusive" },
        { "E. Thread", "Exclusive" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        for (char *at = text; (at = strstr(at, phrases[i].phrase));) {
            memset(at, ' ', strlen(phrases[i].phrase));
            memcpy(at, phrases[i].word, strlen(phrases[i].word));
        }
}

/* LINE starts with a bar. A cell that has no bar after it was cut off, and is left out. */
static void split_row(SmiRow *row, const char *line)
{
    size_t length = MIN((size_t)(strchrnul(line, '\n') - line), LONGEST_ROW - 1);
    *(char *)mempcpy(row->text, line, length) = '\0';
    shorten_phrases(row->text);
    row->count = 0;
    for (char *at = row->text + 1, *bar; row->count < MOST_CELLS && (bar = strchr(at, '|')); at = bar + 1) {
        TableCell *cell = &row->cells[row->count++];
        *bar = '\0';
        cell->count = 0;
        for (char *rest, *word = strtok_r(at, " \t", &rest); word && cell->count < MOST_WORDS;
             word = strtok_r(NULL, " \t", &rest))
            if (!text_is(word, "/"))
                cell->words[cell->count++] = word;
    }
}

/* Returns the word at PLACE, or "" past either end. A negative PLACE counts from the end. */
static const char *word_at(const TableCell *cell, int place)
{
    place += place < 0 ? cell->count : 0;
    return place >= 0 && place < cell->count ? cell->words[place] : "";
}

/* Returns the GPU index in WORD, or -1. The oldest drivers put a full stop after it. */
static int index_in(const char *word)
{
    size_t digits = strspn(word, G_CSET_DIGITS);
    bool fits = digits > 0 && digits <= 3 && (!word[digits] || text_is(word + digits, "."));
    return fits ? (int)g_ascii_strtoll(word, NULL, 10) : -1;
}

static bool is_first_row(const SmiRow *row)
{
    if (row->count != 3 || index_in(word_at(&row->cells[0], 0)) < 0)
        return false;
    const char *address = word_at(&row->cells[1], 0);
    return row->cells[0].count >= 3 && (strchr(address, ':') || text_is(address, ERRED));
}

static bool is_title(const char *line)
{
    return *line == '|' && g_str_has_prefix(line + 1 + strspn(line + 1, " "), TITLE);
}

bool smi_table_starts(const char *line)
{
    if (*line != '|' || !g_ascii_isdigit(line[1 + strspn(line + 1, " ")]))
        return is_title(line);
    SmiRow row;
    split_row(&row, line);
    return is_first_row(&row);
}

/* A star marks a setting that changes at the next reset. */
static void set_field(SmiTable *table, const char *path, const char *word)
{
    char text[LONGEST_ROW];
    g_strlcpy(text, word, sizeof text);
    text[strcspn(text, "*")] = '\0';
    smi_read_gpu_field(table->driver, table->gpu, path, text);
}

/* WORD must be a number and then UNIT, or say that there is none. */
static void set_number(SmiTable *table, const char *path, const char *word, const char *unit)
{
    const char *digits = word + (*word == 'P' || *word == '-');
    table->garbled |=
        !text_is(word, "N/A") && !text_is(word, ERRED) &&
        !(g_ascii_isdigit(*digits) && g_str_has_prefix(digits + strspn(digits, G_CSET_DIGITS), unit));
    set_field(table, path, word);
}

static void read_title(SmiTable *table, const TableCell *cell)
{
    table->titled = true;
    for (int i = 1; i < cell->count; i++)
        if (text_is(cell->words[i], "Version:"))
            smi_read_driver_field(
                table->driver,
                g_strv_contains(WORDS("CUDA", "UMD"), cell->words[i - 1]) ? "cuda_version" : "driver_version",
                word_at(cell, i + 1));
}

/* A GPU in MIG mode says only "On", and its devices have the counts. */
static void read_ecc(SmiTable *table, const char *word)
{
    bool off = g_str_has_prefix(word, "Off"), on = g_str_has_prefix(word, "On");
    if (off || on || g_ascii_isdigit(*word))
        set_field(table, "ecc_mode/current", off ? "Disabled" : "Enabled");
    if (!off && !on)
        set_number(table, "ecc_errors/volatile/dram_uncorrectable", word, "");
}

static void read_first_row(SmiTable *table, const SmiRow *row)
{
    const TableCell *first = &row->cells[0];
    GpuDriver *driver = table->driver;
    table->garbled |= table->gpu && table->rows < 2;
    table->part = PART_GPUS;
    table->gpu = gpu_driver_add(driver);
    table->rows = 1;
    table->gpu->index = index_in(first->words[0]);
    driver->attached = MAX(driver->attached, table->gpu->index + 1);
    g_autoptr(GString) name = g_string_new(NULL);
    for (int i = 1; i < first->count - 1; i++)
        g_string_append(i > 1 ? g_string_append_c(name, ' ') : name, first->words[i]);
    set_field(table, "product_name", name->str);
    const char *mode = word_at(first, -1), *address = word_at(&row->cells[1], 0);
    set_field(table, "persistence_mode",
              text_is(mode, "On")    ? "Enabled"
              : text_is(mode, "Off") ? "Disabled"
                                     : mode);
    if (text_is(address, ERRED))
        set_field(table, "pci/bus_id", address);
    else
        table->gpu->bus_id = pool_text(driver->pool, address);
    read_ecc(table, word_at(&row->cells[2], -1));
}

/* Where both of a pair are missing, one word may stand for them. */
static void read_second_row(SmiTable *table, const SmiRow *row)
{
    const TableCell *state = &row->cells[0], *memory = &row->cells[1], *use = &row->cells[2];
    table->garbled |= state->count < 4 || state->count > 5 || memory->count > 3 || use->count != 2;
    set_number(table, "fan_speed", word_at(state, 0), "%");
    set_number(table, "temperature/gpu_temp", word_at(state, 1), "C");
    set_number(table, "performance_state", word_at(state, 2), "");
    set_number(table, "power_readings/power_draw", word_at(state, 3), "W");
    set_number(table, "power_readings/enforced_power_limit", word_at(state, -1), "W");
    set_number(table, "fb_memory_usage/used", word_at(memory, memory->count > 1 ? -2 : 0), "M");
    set_number(table, "fb_memory_usage/total", word_at(memory, -1), "M");
    set_number(table, "utilization/gpu", word_at(use, 0), "%");
    set_field(table, "compute_mode", word_at(use, 1));
}

static void read_gpu_row(SmiTable *table, const SmiRow *row)
{
    if (!table->gpu || row->count != 3 || (table->rows > 1 && row->cells[0].count > 0))
        table->garbled = true;
    else if (++table->rows == 2)
        read_second_row(table, row);
    else
        set_field(table, "mig_mode/current", word_at(&row->cells[2], 0));
}

/* Makes the GPU whose index starts ROW, a row of MIG devices or of processes, the current one. Returns
 * whether there is such a GPU. */
static bool select_gpu(SmiTable *table, const SmiRow *row)
{
    int index = row->count ? index_in(word_at(&row->cells[0], 0)) : -1;
    if (index >= 0)
        EACH(Gpu, gpu, table->driver->gpus)
            if (gpu->index == index) {
                table->gpu = gpu;
                return true;
            }
    return false;
}

/* "0  N/A  N/A  1234  C  python  500MiB". Older drivers lack the second, third and fifth. */
static void read_process(SmiTable *table, const TableCell *cell)
{
    int pid = 0;
    while (g_ascii_isdigit(*word_at(cell, pid + 1)) || text_is(word_at(cell, pid + 1), "N/A"))
        pid++;
    if (pid == 0 || cell->count < pid + 3)
        return;
    const char *type = cell->words[pid + 1];
    set_field(table, "processes/pid", cell->words[pid]);
    set_field(table, "processes/name", type[strspn(type, "CGMO+")] ? type : cell->words[pid + 2]);
    set_field(table, "processes/used_memory", word_at(cell, -1));
}

static void start_part(SmiTable *table, TablePart part)
{
    table->part = part;
    table->ended = true;
    table->in_body = false;
    if (part == PART_PROCESSES)
        EACH(Gpu, gpu, table->driver->gpus)
            gpu_driver_processes(table->driver, gpu);
}

static void read_row(SmiTable *table, const SmiRow *row)
{
    const char *first = row->count ? word_at(&row->cells[0], 0) : "",
               *second = row->count ? word_at(&row->cells[0], 1) : "";
    if (text_is(first, "Processes:") || text_is(second, "processes:"))
        start_part(table, PART_PROCESSES);
    else if (text_is(first, "MIG") && text_is(second, "devices:"))
        start_part(table, PART_MIG);
    else if (table->part == PART_GPUS)
        read_gpu_row(table, row);
    else if (table->part == PART_MIG && row->count == 4 && select_gpu(table, row))
        set_number(table, "ecc_errors/volatile/sram_uncorrectable", word_at(&row->cells[2], -1), "");
    else if (table->part == PART_PROCESSES && select_gpu(table, row))
        read_process(table, &row->cells[0]);
    else if (table->part == PART_HEADING)
        table->garbled |= g_ascii_isdigit(*first) || text_is(first, "N/A") || text_is(first, ERRED);
    else if (table->in_body) /* another tool's table may follow */
        table->garbled |= table->part == PART_MIG && row->count == 4
                              ? *first
                              : row->count != 1 || !(g_ascii_isdigit(*first) || text_is(first, "No"));
}

/* Whether ROW, a GPU's first, belongs to another table, whose title was left out. */
static bool starts_again(const SmiTable *table, const SmiRow *row)
{
    const GPtrArray *gpus = table->driver->gpus;
    return gpus->len && (table->part != PART_GPUS || index_in(row->cells[0].words[0]) <=
                                                         ((const Gpu *)gpus->pdata[gpus->len - 1])->index);
}

SmiTableState smi_table_read(GpuDriver *driver, const char **text)
{
    SmiTable table = { driver };
    for (const char *end; **text; *text = end + !!*end) {
        const char *line = *text + strspn(*text, " \t");
        end = strchrnul(line, '\n');
        if (line == end)
            continue;
        if (*line != '|' || line[1] == '-' || line[1] == '=') {
            table.garbled |= table.part == PART_GPUS && table.gpu && table.rows < 2;
            table.gpu = NULL;
            table.in_body |= line[1] == '=';
            continue;
        }
        SmiRow row;
        split_row(&row, line);
        bool title = is_title(line), first = is_first_row(&row);
        if (title ? table.titled || driver->gpus->len : first && starts_again(&table, &row))
            break;
        if (title && row.count)
            read_title(&table, &row.cells[0]);
        else if (first)
            read_first_row(&table, &row);
        else
            read_row(&table, &row);
    }
    if (!driver->gpus->len || (table.part == PART_GPUS && table.gpu))
        return SMI_TABLE_CUT;
    if (table.garbled)
        return SMI_TABLE_GARBLED;
    return table.titled && table.ended ? SMI_TABLE_WHOLE : SMI_TABLE_TRIMMED;
}
