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
 * With a launcher the first two are "ready PORT", a free port that it holds, and "go ROSTER": the
 * ADDRESS:PORT of rank 0's node or of the server, and then, if it needs them, of the others, with commas
 * between. Addresses are numeric.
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

/* The link is two inherited pipes or, with --link DIR, two FIFOs or plain files (mailbox.h) there. */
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

/* The report's "unmet", which it has only if a limit that was asked for is not in force. */
#define UNMET_CPUS "cpus"
#define UNMET_MEMORY "memory"
#define UNMET_CPUSET "cpuset"
#define UNMET_RDMA "rdma"
#define UNMET_PREPARE "prepare" /* not a limit: the workload's `prepare` failed */

#define PREPARE_LOG "prepare.log" /* in the results directory */

#define RDMA_DEVICE_DIR "/dev/infiniband"

/* With this as its command the shim needs no link. It prints a line: SHIM_LIMITS, a space, and then
 * LIMITS_MET, or an UNMET_ name, a space and what it found. */
#define SHIM_LIMITS "seatrial:limits"
#define LIMITS_MET "met"

/* A command that starts with this word is the shim's own: it prints a snapshot of its node. */
#define SHIM_SNAPSHOT "seatrial:snapshot"
#define SNAPSHOT_ROOT "--root="
#define SNAPSHOT_SECONDS "--seconds="           /* the time allowed for each driver and tool */
#define SNAPSHOT_TOOL_SECONDS "--tool-seconds=" /* overrides that for the tools of disks and the chassis */
#define SNAPSHOT_SEATRIAL "--seatrial="         /* the path of seatrial, which can query NVML */
#define SNAPSHOT_SKIP_GPU_TOOLS "--skip-gpu-tools"
#define SNAPSHOT_ENTER_HOST "--enter-host" /* for a privileged pod in its node's PID namespace */
enum { SNAPSHOT_USUAL_S = 60 };

/* For --launcher. */
#define LAUNCH_AS_TORCHRUN "torchrun"
#define LAUNCH_AS_MPI "mpi"
#define LAUNCH_AS_OWN_MPIRUN "own-mpirun" /* the command calls mpirun itself */
#define LAUNCH_AS_CLIENT "client"         /* one process, which is only told the addresses */

/* Set where the numbers in a visibility variable are only a guess, since the scheduler named no devices. */
#define GUESSED_GPUS_VARIABLE "SEATRIAL_GPUS_GUESSED"

/* If set, a path to the shim that is valid on every node of a team, so that mpirun can start it there. */
#define SHIM_PATH_VARIABLE "SEATRIAL_SHIM_PATH"

/* MPI on several nodes needs the run's secret in the shim's environment, as hexadecimal digits. */
#define SECRET_VARIABLE "SEATRIAL_RUN_SECRET"
enum { SECRET_LENGTH = 32, ROSTER_MOST = 256 << 10 };

/* Seconds from SIGTERM to SIGKILL, and then seconds until the shim gives up on a process tree. */
enum { SHIM_GRACE_S = 2, SHIM_KILL_WAIT_S = 10 };
