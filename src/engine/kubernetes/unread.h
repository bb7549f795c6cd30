/* The parts of watched objects that nothing here looks at. They are most of each, and a run may have tens of
 * thousands, so they are cut out before the rest is parsed. */
#pragma once

/* Each is a list of keys for json_prune. A Job that an earlier runner left keeps its pod's variables. */
extern const char *const unread_of_jobs[], *const unread_of_left_jobs[], *const unread_of_pods[],
                                                                             *const unread_of_events[];
