#include "check/rules/parts.h"

void rules_judge(Checkup *checkup, const Survey *survey, const SuiteNeeds *needs, bool before_run)
{
    bool asked = suite_needs_gpus(needs);
    const RuleInput input = { needs, survey, before_run, asked, asked || !needs->suite };
    subject_note_all(checkup->whole, survey->findings);
    EACH(const Node, node, survey->nodes) {
        if (!rules_select(node, &input))
            continue;
        Subject *subject = checkup_add_node(checkup, node);
        if (node->machine)
            rules_judge_machine(subject, &input);
        if (node->kube)
            rules_judge_kube_node(subject, &input);
        if (!node->down) /* all else that a silent node says is stale */
            rules_judge_fit(subject, &input);
    }
    if (survey->cluster)
        rules_judge_cluster(checkup, &input);
    if (!survey->local)
        rules_judge_placements(checkup->whole, &input);
}
