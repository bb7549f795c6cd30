#include "engine/slurm/drained.h"

#include "base/text.h"

#define RESERVATION "seatrial-retest"

void drained_describe(Session *session)
{
    EngineFacts *facts = &session->facts;
    facts->cordon = g_strdupv(
        (char **)WORDS("scontrol", "update", "nodename=" CORDON_NODE, "state=drain", "reason=seatrial"));
    facts->uncordon =
        g_strdupv((char **)WORDS("scontrol", "update", "nodename=" CORDON_NODE, "state=resume"));
    /* Slurm 22.05 cannot take one node out of a reservation, only replace its list. */
    if (text_is(session->suite->engine.slurm.reservation, RESERVATION)) {
        facts->reserve = g_strdupv(
            (char **)WORDS("scontrol", "update", "reservationname=" RESERVATION, "nodes=" CORDON_NODE));
        facts->unreserve = g_strdupv((char **)WORDS("scontrol", "delete", "reservationname=" RESERVATION));
    }
    facts->cordon_note = "Slurm starts no job on a drained node. `seatrial run -e ssh` reaches one, or the "
                         "retest will say how to use a reservation.";
}

/* The suspects that are drained, with commas between. The caller frees it. */
static char *drained_nodes(const Survey *survey)
{
    g_autoptr(GPtrArray) names = words_new();
    EACH(const Node, node, survey->nodes)
        if (node->cordoned)
            words_add(names, node->name, NULL);
    return g_strjoinv(",", (char **)words_end(names));
}

bool drained_allows(const Session *session, const Member *member, Error **err)
{
    const Node *node = survey_node(session->survey, member->node.name);
    if (!node || !node->cordoned)
        return true;
    g_autofree char *names = drained_nodes(session->survey);
    error_set(err, "%s is drained, and Slurm starts no job on a drained node", node->name);
    return error_hint(err,
                      "retest with `seatrial run -e ssh`; or have an administrator run 'scontrol create "
                      "reservation reservationname=" RESERVATION
                      " nodes=%s users=%s starttime=now duration=infinite "
                      "flags=maint,flex,ignore_jobs' and 'scontrol update nodename=%s state=resume', and "
                      "retest with --reservation " RESERVATION,
                      names, g_get_user_name(), names);
}
