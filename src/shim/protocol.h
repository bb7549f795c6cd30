/* What the runner and the shim say to each other, a line at a time.
 *
 *   shim     runner
 *   ready ->          it waits at the barrier
 *         <- go       it runs the command; "stop" ends that, or the wait, at any time
 *   done  ->          every process has gone, and the report is saved
 *         <- fetch
 *   report {...} ->
 *         <- ack      the report is in the journal, so the shim deletes its copy and exits
 *
 * Every wait has a deadline. If the runner's end closes, the shim kills the command and exits. */
#pragma once

#define SHIM_PROGRAM "seatrial-shim"

#define SHIM_READY "ready"
#define SHIM_GO "go"
#define SHIM_STOP "stop"
#define SHIM_DONE "done"
#define SHIM_FETCH "fetch"
#define SHIM_REPORT "report "
#define SHIM_ACK "ack"

/* The link is two inherited pipes or, with --link DIR, two FIFOs there. */
enum { SHIM_CONTROL_FD = 3, SHIM_EVENTS_FD = 4 };
#define SHIM_CONTROL_FIFO "control"
#define SHIM_EVENTS_FIFO "events"

/* The report's "end". */
#define END_EXITED "exited" /* by itself: see exit_code and signal */
#define END_TIMEOUT "timeout"
#define END_STOPPED "stopped"     /* by "stop" */
#define END_SIGNALLED "signalled" /* someone sent the shim a signal */
#define END_ABANDONED "abandoned" /* the runner went away, or never said "go" */
#define END_UNSTARTED "unstarted" /* see detail */

/* Between asking a process tree to end and killing it, and then before giving up on it. */
enum { SHIM_GRACE_S = 2, SHIM_KILL_WAIT_S = 10 };
