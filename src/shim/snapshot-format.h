/* The text of a snapshot, which the shim writes and node/snapshot.h reads. docs/snapshots.md describes it.
 *
 *   seatrial snapshot 1 gpu07
 *   read /proc/uptime = 5021.3 40012.9
 *   denied /dev/kmsg
 *   read nvidia-smi -q
 *   | Driver Version : 580.105.08
 *   end of snapshot
 *
 * An item is its state, its key, and a text that is either on the same line or on those that follow. The key
 * of a file is its path. In a key, a backslash, an equals sign and a control character are written in octal,
 * as the kernel does in its list of mounts. */
#pragma once

#define SNAPSHOT_START                                                                                       \
    "seatrial snapshot " /* the format's number follows, and then perhaps the node's name */
#define SNAPSHOT_END "end of snapshot"
enum { SNAPSHOT_FORMAT = 1 };

typedef enum {
    ITEM_ABSENT, /* there is no such file or tool */
    ITEM_READ,
    ITEM_DENIED,
    ITEM_TIMED_OUT,
    ITEM_FAILED, /* the text is the error, or what a tool printed before it exited with an error */
    ITEM_STATE_COUNT
} ItemState;

#define ITEM_STATE_NAMES                                                                                     \
    {                                                                                                        \
        "absent", "read", "denied", "timed-out", "failed"                                                    \
    }

/* The keys that are not paths. A tool's key is its command line, and a link's key is its path followed by
 * @. */
#define KEY_DATE "date" /* in seconds, when the snapshot was begun */
#define KEY_NO_SNAPSHOT                                                                                      \
    "snapshot"               /* the state is "failed" if a node gave none, or "denied" if its file is lost */
#define KEY_HINT "hint"      /* what to do about a missing snapshot */
#define KEY_KMSG "/dev/kmsg" /* the kernel log as records */
#define KEY_SYSLOG "syslog(2)" /* the first fallback: lines such as "<6>[ 12.345678] text" */
#define KEY_JOURNAL "journalctl -k -b -q --no-pager -o short-monotonic" /* the second fallback */
#define KEY_MOUNTS "/proc/self/mountinfo" /* the lines of real file systems, one for each */
#define KEY_FSTAB "/etc/fstab"            /* without the options that have a value, which may be a password */
#define KEY_STATVFS "statvfs "            /* followed by a mount point: "BYTES FREE_BYTES FILES FREE_FILES" */
#define KEY_MOUNTED "mounted " /* followed by a mount point from fstab that is mounted under another name */
#define KEY_BLOCKED "blocked processes" /* "PID CONTEXT_SWITCHES NAME" of each in uninterruptible sleep */
#define KEY_SMART "smartctl -H -A -i "  /* followed by a device */
#define KEY_IPMI_SENSORS "ipmitool sdr elist"
#define KEY_IPMI_EVENTS "ipmitool sel elist last 50"
#define KEY_ACS "config:acs" /* in a bridge's directory: its capability and control words, in hexadecimal */
#define KEY_EXIT_CODE "exit code of " /* followed by the key of a tool that failed */

/* Container engines mount this file and a host does not, so it shows that a snapshot was taken in a
 * container. KEY_MOUNTS keeps its line. */
#define MOUNT_OF_A_CONTAINER "/etc/hosts"
