/* An engine runs members, which are the copies or ranks of a case (model/). To add an engine, write a table
 * of these operations and put its name in list.h. Nothing outside this folder compares engine names. */
#pragma once

#include "model/member.h"
#include "model/survey.h"

/* The features that a case may need. If its engine lacks one, the case is not run and is not judged. */
typedef enum {
    CAN_LIMIT = 1 << 0,   /* resources.cpus and .memory */
    CAN_PIN = 1 << 1,     /* resources.cpuset */
    CAN_MOUNT = 1 << 2,   /* mounts from the host, or of memory */
    CAN_VOLUMES = 1 << 3, /* mounts of a claim or of NFS */
    CAN_GROUP = 1 << 4,   /* steps of several members */
    CAN_NODES = 1 << 5,   /* choosing nodes, with `nodes:` */
    CAN_SERVE = 1 << 6,   /* launcher: client, whose members must reach each other */
    /* An autoscaler may add a node larger than any that exists, unless the case names its node. */
    CAN_GROW = 1 << 7,
    /* Only the engine's `nodes` operation can say whether a choice of nodes is well formed. */
    CAN_HOST_LISTS = 1 << 8,
    CAN_ELEVATE = 1 << 12, /* it can ask for the rights to see all of a node, for a snapshot */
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
    /* For --dry-run and `clean --dry-run`: change nothing, and contact a server only if that is
     * unavoidable. */
    bool dry;
    /* The next four are set only for a run. */
    const Record *record;
    const char *identity; /* identifies the run directory; a copy of it has a different identity */
    bool moved;           /* the run directory or the suite's has moved since the earlier runner */
    /* A copied run directory is resumed under a new run_id. If the original directory cannot be found, this
     * is the original's ID. `open` may take it as run_id if it can tell that the original's work has been
     * abandoned. */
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
    /* With a launcher, where the member can be reached. The engine sets it with shim_locate before READY. */
    char *address;
    /* With a launcher, the members' addresses (shim/protocol.h), which the runner sets before `go`. Otherwise
     * NULL. */
    const char *roster;
    bool unsaved; /* the journal could not be written, so release must leave what adopt needs */
    void *owner;  /* the runner's */
    void *state;  /* the engine's */
};

typedef enum { ADOPT_GONE, ADOPT_WAITING, ADOPT_RUNNING, ADOPT_ENDED } Adoption;

/* Every operation has a deadline, and those that block give up on Ctrl-C. "Optional" ones may be NULL. */
struct Engine {
    const char *name;
    unsigned can;
    /* `open` only contacts a server, so its failure does not show that any node is broken. */
    bool open_is_access;

    /* Checks that the engine is usable here. It also removes what an earlier runner of this run left, unless
     * `adopt` can use it. Optional. */
    bool (*open)(Session *session, Error **err);
    /* Lists the engine's nodes, both for `check` and for a run. It may replace a choice of nodes that only it
     * can read, such as a host list, with names. Problems become findings of the survey. The survey also
     * fails if they make planning impossible. */
    Survey *(*nodes)(Session *session, const SurveyRequest *request);
    /* Whether BENCH_CASE can be run on PLANNED, one of its nodes. This is asked before anything else, since
     * nothing may be known about a node that cannot be reached. Optional. */
    bool (*reaches)(const Session *session, const Case *bench_case, const Node *planned, Error **err);
    /* Called once before the first `prepare`, unless the run has no work left. Optional. */
    bool (*setup)(Session *session, Error **err);
    /* Checks a member and pulls its image, before anything is timed. It is called for each member of each
     * case, and adds to the case's FACTS, such as the image and its digest. Failing leaves the case not
     * judged. */
    bool (*prepare)(Session *session, const Member *member, CaseFacts *facts, Error **err);
    /* Describes what `start` would do, for --dry-run: a command line as an array, a manifest as an object, or
     * shell text. It returns NULL without an error if another member's description covers this one. */
    json_t *(*describe)(Session *session, const Member *member, Error **err);

    /* Starts the member. Failing makes the attempt "unstarted". A member that runs alone may start without
     * waiting for `go`. The engine enforces engine.start_timeout until the workload starts, and
     * member->timeout from then on. */
    bool (*start)(Job *job, Error **err);
    /* Called on resume in place of `start`, to take over what an earlier runner started. After ADOPT_WAITING
     * the job goes on as after `start`. After ADOPT_RUNNING the engine will call job->ended. With ADOPT_ENDED
     * the attempt is already filled in. */
    Adoption (*adopt)(Job *job);
    void (*go)(Job *job);
    /* Makes the member end soon, with the outcome "stopped" unless it had already ended. Harmless if
     * repeated. */
    void (*stop)(Job *job);
    /* Removes everything that the member left, whatever its phase, and frees job->state, which may be NULL.
     * It is called once the attempt is in the journal, or after `start` or `adopt` failed. No callback
     * follows. */
    void (*release)(Job *job);

    /* Called when the case's last step has ended. Adds the FACTS that are known only then, and removes images
     * if the suite asks for that. Optional. */
    void (*retire)(Session *session, const Member *member, CaseFacts *facts);
    /* Called even if open failed. Optional. */
    void (*close)(Session *session);
    /* For `seatrial clean`, on an open session with no run. Removes what dead runners left, printing and
     * counting each item. With session->dry it removes nothing. Optional. */
    bool (*clean)(Session *session, int *count, Error **err);
    /* With CAN_NODES, how `tune:` reaches the nodes (agents/tuning-agents.h). Optional. */
    const TuningAgentOps *agents;
};

extern const Engine *const engines[];
const Engine *engine_find(const char *name, Error **err);

/* Whether it runs on other machines than this one. */
static inline bool engine_is_cluster(const Engine *engine)
{
    return engine->can & CAN_NODES;
}

/* Whether ENGINE can run on the nodes in CHOICE. An engine for a single machine can only if CHOICE names just
 * that machine. */
bool engine_accepts_nodes(const Engine *engine, const NodeChoice *choice, Error **err);

/* Whether ENGINE can do all that MEMBER asks for. */
bool engine_accepts(const Engine *engine, const Member *member, Error **err);

/* Returns the environment for an engine's client: ours, with engine.env applied. The caller frees it. */
char **engine_environment(const Suite *suite);

/* session_close must be called even if session_open fails, and is harmless if the session was never
 * opened. */
bool session_open(Session *session, Error **err);
void session_close(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_close)

/* Has the open engine list its nodes. The survey lasts as long as the pool of REQUEST's needs. */
const Survey *session_survey(Session *session, const SurveyRequest *request);

/* Returns the survey's entry for PLANNED, which is a node of a case, or NULL if the survey has none. */
const Node *session_node(const Session *session, const Needs *needs, const Node *planned);

/* Whether that node has what NEEDS ask for, as far as is known. */
bool session_fits(const Session *session, const Needs *needs, const Node *planned, Error **err);

/* A line of progress for the user. */
void session_say(const Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* RELATIVE, one of a member's paths, made absolute. The caller frees it. */
char *session_path(const Session *session, const char *relative);
