/* An engine runs members somewhere. A new one is a table of these operations and a name in list.h;
 * nothing outside this folder compares engine names. */
#pragma once

#include "model/member.h"
#include "model/survey.h"

/* What a case may ask for. An engine that lacks one leaves the case not judged, and never runs it. */
typedef enum {
    CAN_LIMIT = 1 << 0,   /* resources.cpus and .memory */
    CAN_PIN = 1 << 1,     /* resources.cpuset */
    CAN_MOUNT = 1 << 2,   /* mounts from the host, or of memory */
    CAN_VOLUMES = 1 << 3, /* mounts of a claim or of NFS */
    CAN_GROUP = 1 << 4,   /* steps of several members */
    CAN_NODES = 1 << 5,   /* nodes: */
    CAN_SERVE = 1 << 6,   /* launcher: client, whose members must reach each other */
    CAN_GROW = 1 << 7, /* where the scheduler chooses, it may add a node that is larger than any there is */
    CAN_HOST_LISTS = 1 << 8, /* its `nodes` alone says whether a choice of nodes is well formed */
    CAN_ELEVATE = 1 << 12,   /* it can ask for the rights to see all of a node, for a snapshot */
} Capability;

#define NOTHING_TO_CLEAN "nothing to clean" /* all that `seatrial clean` prints if it finds nothing */

typedef struct Engine Engine;
typedef struct TuningAgentOps TuningAgentOps;

/* An engine in use for one run. The caller fills in all but the last four. */
typedef struct {
    const Engine *engine;
    const Suite *suite;
    const char *run_id; /* lower-case letters and digits */
    const char *dir;    /* the run's directory, absolute */
    bool resumed;       /* an earlier runner may have left something */
    bool dry;           /* for describe alone: change nothing, and reach nothing that can be done without */
    /* The next four are set only for a run. */
    const Record *record;
    const char *identity; /* of the run's directory; a copy has another */
    bool moved;           /* the earlier runner had that directory, or the suite's, somewhere else */
    /* A copy works under a RUN_ID of its own. If its original is nowhere to be seen, this is that one's, and
     * open may make it RUN_ID if it can tell that the work has been abandoned. */
    const char *inherited_id;
    void (*say)(void *listener, const char *text); /* use session_say */
    void *listener;
    const Survey *survey; /* once session_survey has been called */
    EngineFacts facts;    /* for open to fill */
    bool opened;          /* session_open was called, whether or not it succeeded */
    void *state;
} Session;

/* A member that is being run. The runner owns it. The engine calls READY at most once, when the member
 * waits at its barrier, and ENDED exactly once, after filling in ATTEMPT. It calls both from the main
 * loop, never from inside one of its own operations. By then the output is in the member's log, and
 * what the workload left is in the member's results directory. */
typedef struct Job Job;
struct Job {
    Session *session;
    const Member *member;
    Attempt *attempt;
    void (*ready)(Job *job);
    void (*ended)(Job *job);
    char *address;      /* with a launcher, the engine calls shim_locate before READY */
    const char *roster; /* and the runner sets this before go, for the shim (shim/protocol.h); else NULL */
    bool unsaved;       /* the journal could not be written, so release must leave what adopt needs */
    void *owner;        /* the runner's */
    void *state;        /* the engine's */
};

typedef enum { ADOPT_GONE, ADOPT_WAITING, ADOPT_RUNNING, ADOPT_ENDED } Adoption;

/* Every operation has a deadline, and those that block give up on Ctrl-C. "Optional" ones may be NULL. */
struct Engine {
    const char *name;
    unsigned can;
    bool open_is_access; /* open only reaches a server, so its failure shows nothing to be broken */

    /* Is it usable here? Also removes what this run left before, unless adopt can use it. Optional. */
    bool (*open)(Session *session, Error **err);
    /* Lists its nodes, for `check` and for a run alike. It may replace a choice of nodes that only it can
     * read, such as a host list, with names. What goes wrong is among the survey's findings, and is also its
     * failure if no run can be planned without it. */
    Survey *(*nodes)(Session *session, const SurveyRequest *request);
    /* Whether BENCH_CASE can be run on PLANNED, one of its nodes. If not, that is the reason to give before
     * any other, since nothing else may be known of the node. Optional. */
    bool (*reaches)(const Session *session, const Case *bench_case, const Node *planned, Error **err);
    /* Once before any prepare, if there is still work to do. Optional. */
    bool (*setup)(Session *session, Error **err);
    /* For each member of each case, before anything is timed: checks and pulls. Adds to the case's
     * FACTS, such as its image and digest. Failing leaves the case not judged. */
    bool (*prepare)(Session *session, const Member *member, CaseFacts *facts, Error **err);
    /* What start would do, for --dry-run: a command line as an array, a manifest as an object, or
     * shell text. NULL without an error if another member's says it all. */
    json_t *(*describe)(Session *session, const Member *member, Error **err);

    /* Failing makes the attempt "unstarted". A member that is alone may start without waiting for go.
     * The engine enforces member->timeout from the workload's start, and engine.start_timeout before. */
    bool (*start)(Job *job, Error **err);
    /* On resume, in place of start: takes over what an earlier runner started. RUNNING promises a call
     * of ENDED; WAITING is as after start; with ENDED the attempt is already filled in. */
    Adoption (*adopt)(Job *job);
    void (*go)(Job *job);
    /* Ends it soon, as "stopped" unless it had ended already. Harmless if repeated. */
    void (*stop)(Job *job);
    /* Once the attempt is safe in the journal, or after start or adopt failed: removes every trace,
     * whatever its state, and frees STATE, which may be NULL. No callback follows. */
    void (*release)(Job *job);

    /* The case's last step has ended: adds late FACTS, and removes images if asked. Optional. */
    void (*retire)(Session *session, const Member *member, CaseFacts *facts);
    /* Called even if open failed. Optional. */
    void (*close)(Session *session);
    /* For `seatrial clean`, on an open session with no run: removes what dead runners left, saying what
     * and counting it. With session->dry it only says. Optional. */
    bool (*clean)(Session *session, int *count, Error **err);
    /* With CAN_NODES: how `tune:` reaches the nodes (agents.h). Optional. */
    const TuningAgentOps *agents;
};

extern const Engine *const engines[];
const Engine *engine_find(const char *name, Error **err);

/* Whether it runs on other machines than this one. */
static inline bool engine_is_cluster(const Engine *engine)
{
    return engine->can & CAN_NODES;
}

/* Whether ENGINE can keep to CHOICE. One for a single machine can, if that is all that CHOICE names. */
bool engine_accepts_nodes(const Engine *engine, const NodeChoice *choice, Error **err);

/* Whether ENGINE can do all that MEMBER asks for. */
bool engine_accepts(const Engine *engine, const Member *member, Error **err);

/* For an engine's client: ours, changed as engine.env says. The caller frees it. */
char **engine_environment(const Suite *suite);

/* Opens its engine. Closing is needed even if that fails, and harmless if it was never tried. */
bool session_open(Session *session, Error **err);
void session_close(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_close)

/* Has the open engine list its nodes. The survey lasts as long as the pool of REQUEST's needs. */
const Survey *session_survey(Session *session, const SurveyRequest *request);

/* PLANNED, a node of a case, as the survey found it. NULL if it did not. */
const Node *session_node(const Session *session, const Needs *needs, const Node *planned);

/* Whether that node has what NEEDS ask for, as far as is known. */
bool session_fits(const Session *session, const Needs *needs, const Node *planned, Error **err);

/* A line of progress for the user. */
void session_say(const Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* RELATIVE, one of a member's paths, made absolute. The caller frees it. */
char *session_path(const Session *session, const char *relative);
