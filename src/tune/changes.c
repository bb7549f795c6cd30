#include "tune/changes.h"

#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/os/sysroot.h"

static const JsonKey change_keys[] = {
    { "setting", &json_as_text, offsetof(TuneChange, setting) },
    { "gpu", &json_as_text, offsetof(TuneChange, gpu), .optional = true },
    { "cpu", &json_as_count, offsetof(TuneChange, cpu), .optional = true },
    { "before", &json_as_tune_value, offsetof(TuneChange, before) },
    { "before_memory", &json_as_double, offsetof(TuneChange, before_memory), .optional = true },
    { "unsure", &json_as_flag, offsetof(TuneChange, unsure), .optional = true },
    { 0 },
};

static char *file_path(void)
{
    return g_strdup_printf(TUNE_STATE_DIR "/tune.json", sysroot());
}

bool tune_changes_exist(void)
{
    g_autofree char *path = file_path();
    return access(path, F_OK) == 0;
}

static void change_free(void *change)
{
    json_decref(((TuneChange *)change)->rest);
    g_free(change);
}

TuneChange *tune_changes_add(TuneChanges *changes, const char *setting)
{
    TuneChange *change = g_new0(TuneChange, 1);
    json_struct_init(change_keys, change);
    change->setting = setting;
    g_ptr_array_add(changes->list, change);
    return change;
}

bool tune_changes_load(TuneChanges *changes, Error **err)
{
    *changes = (TuneChanges){ file_path(), g_ptr_array_new_with_free_func(change_free) };
    json_auto_t *saved = tune_changes_exist() ? json_read_file(changes->path, 16 * MIB, err) : json_array();
    if (!json_is_array(saved)) {
        if (saved)
            error_set(err, "%s is not a list of changes", changes->path);
        return error_hint(err, "reboot, or put the settings back by hand and remove that file");
    }
    size_t i;
    json_t *item;
    json_array_foreach(saved, i, item) {
        TuneChange *change = tune_changes_add(changes, NULL);
        change->rest = json_struct_read(change_keys, change, item);
    }
    return true;
}

void tune_changes_clear(TuneChanges *changes)
{
    g_clear_pointer(&changes->list, g_ptr_array_unref);
    g_clear_pointer(&changes->path, g_free);
}

bool tune_changes_save(const TuneChanges *changes, Error **err)
{
    if (changes->list->len == 0)
        return file_remove_tree(changes->path, err);
    json_auto_t *array = json_array();
    EACH(const TuneChange, change, changes->list)
        json_array_append_new(array, json_struct_write(change_keys, change, change->rest));
    g_autofree char *text = json_format(array, STYLE_PRETTY);
    return file_replace(changes->path, text, err);
}
