#include "check/rules/parts.h"

bool rules_are_about(const Survey *survey, const SuiteNeeds *needs, const Node *node)
{
    return rules_select(node, &(RuleInput){ needs, survey });
}

Subject *rules_judge_inside(Checkup *checkup, const Node *node, const SuiteNeeds *needs)
{
    bool asked = suite_needs_gpus(needs);
    Subject *subject = checkup_add_node(checkup, node);
    if (node->machine)
        rules_judge_machine(
            subject, &(RuleInput){ needs, .before_run = true, .gpus_asked = asked, .gpus_matter = asked });
    rules_judge_require(subject, &(Require){ .rdma_ports = needs->require.rdma_ports });
    return subject;
}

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
        if (!node->down) /* whatever else a node that is down reports is stale */
            rules_judge_fit(subject, &input);
    }
    if (survey->cluster)
        rules_judge_cluster(checkup, &input);
    if (!survey->local)
        rules_judge_placements(checkup->whole, &input);
    rules_judge_node_count(checkup->whole, &input);
}
