/* The parts of watched objects that seatrial never reads. They make up most of each object, and a run may see
 * tens of thousands of objects, so they are cut out before parsing. */
#pragma once

/* Each is a list of keys for json_prune. A Job that an earlier runner left keeps its pod's variables. */
extern const char *const unread_of_jobs[], *const unread_of_left_jobs[], *const unread_of_pods[],
                                                                             *const unread_of_events[];
