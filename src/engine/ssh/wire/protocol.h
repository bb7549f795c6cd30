/* What the runner and `seatrial serve-node` say to each other over one ssh connection. Each message is a
 * frame (frame.h) whose "say" is one of the words below.
 *
 *   runner                            server
 *                                  <- welcome {address, machine}
 *   suite {suite, run, secret}     ->                  the data are the suite's secrets, each ending in a NUL
 *   file...                        ->                  what a member needs of the suite's directory
 *   start or adopt {member}        ->
 *                                  <- placed {id}      its image is there, and its shim is starting
 *                                  <- ready {id, port}
 *   go {id, roster}, stop {id}     ->
 *                                  <- output {id}      the start of its log, while it runs
 *                                  <- log {id, at}, file {id}...
 *                                  <- ended {id, attempt}   without an attempt if there was none to adopt
 *   release {id, keep}             ->                  the attempt is in the journal, so its files go
 *   survey, prepare, tune, untune,
 *   clean or sync {serial}         ->
 *                                  <- answer {serial}  with "error" and "hint" if it failed
 *   bye {keep}                     ->
 *                                  <- bye
 *
 * At any time the server may also send "remark" {text}, "untuned" and "beat". If its input ends, it kills
 * what is running, restores the node's settings, and keeps only the attempts that had finished. */
#pragma once

#define SERVE_COMMAND "serve-node"

#define SAY_WELCOME "welcome"
#define SAY_SUITE "suite"
#define SAY_FILE "file"
#define SAY_START "start"
#define SAY_ADOPT "adopt"
#define SAY_PLACED "placed"
#define SAY_READY "ready"
#define SAY_GO "go"
#define SAY_STOP "stop"
#define SAY_OUTPUT "output"
#define SAY_LOG "log"
#define SAY_ENDED "ended"
#define SAY_RELEASE "release"
#define SAY_SURVEY "survey"
#define SAY_PREPARE "prepare"
#define SAY_TUNE "tune"
#define SAY_UNTUNE "untune"
#define SAY_CLEAN "clean"
#define SAY_SYNC "sync"
#define SAY_ANSWER "answer"
#define SAY_BYE "bye"
#define SAY_REMARK "remark"
#define SAY_UNTUNED "untuned"
#define SAY_BEAT "beat"

enum { BEAT_S = 5 };

/* On a node, a run's attempts are in the directory DIRECTORY_PREFIX RUN.NODE. Each server's programs are
 * beside it, in a directory with the same name plus .PID. */
#define DIRECTORY_PREFIX "seatrial-ssh."

/* What {{suite_dir}} is in a member that the runner sends. The server puts its copy's path there. */
#define SUITE_DIR_TOKEN "/@seatrial-suite-dir@"
