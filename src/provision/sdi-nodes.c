#include "provision/sdi-nodes.h"

#include "base/data/yaml.h"
#include "base/os/file.h"
#include "base/text.h"
#include "kube/kube.h"
#include "provision/sdi.h"

#define NODES_LIMIT (256 * MIB)
enum { NODES_SHOWN = 10 };

typedef struct {
    const json_t *plan;
    SdiSurvey *survey;
} Visit;

void sdi_survey_clear(SdiSurvey *survey)
{
    g_free(survey->first_fit);
    if (survey->obstacles)
        g_string_free(survey->obstacles, TRUE);
}

static void visit_node(json_t *node, void *data)
{
    const Visit *visit = data;
    SdiSurvey *survey = visit->survey;
    const char *name = json_text_at(node, "metadata.name");
    if (!name || !text_is(json_text_at(node, "kind") ?: "Node", "Node"))
        return;
    g_autofree char *obstacle = sdi_node_obstacle(visit->plan, node);
    if (!obstacle && survey->fits++ == 0)
        survey->first_fit = g_strdup(name);
    if (obstacle && survey->misfits++ < NODES_SHOWN)
        g_string_append_printf(survey->obstacles, "\n  %s %s", name, obstacle);
}

bool sdi_survey_file(const json_t *plan, const char *path, SdiSurvey *survey, Error **err)
{
    survey->obstacles = g_string_new(NULL);
    Visit visit = { plan, survey };
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) tree = yaml_read_file(path, NODES_LIMIT, YAML_REPEATED_KEYS, problems);
    if (!tree)
        return problems_to_error(problems, err);
    json_auto_t *saved = yaml_node_to_json(tree);
    size_t i;
    json_t *item;
    json_array_foreach(json_at(saved, "items"), i, item)
        visit_node(item, &visit);
    visit_node(saved, &visit);
    if (survey->fits || survey->misfits)
        return true;
    error_set(err, "%s: there is no node in it", path);
    return error_hint(err, "save the output of 'kubectl get nodes -o json'");
}

bool sdi_survey_cluster(const json_t *plan, const char *context, SdiSurvey *survey, Error **err)
{
    survey->obstacles = g_string_new(NULL);
    g_autoptr(Kube) kube = kube_open(&(KubeOptions){ .context = context }, err);
    return kube && kube_list(kube, "/api/v1/nodes", visit_node, &(Visit){ plan, survey }, err) == KUBE_OK;
}

bool sdi_survey_check(const SdiSurvey *survey, const char *id, Error **err)
{
    if (survey->fits > 0)
        return true;
    g_autofree char *more = survey->misfits > NODES_SHOWN
                                ? g_strdup_printf("\n  and %ld more", survey->misfits - NODES_SHOWN)
                                : g_strdup("");
    error_set(err, "no node satisfies the plan '%s'%s%s", id, survey->obstacles->str, more);
    return error_hint(err, "'seatrial check -e kubernetes' shows which GPUs the nodes offer, and why not");
}
