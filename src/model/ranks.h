/* What the plan and the shim agree on about ranks. The shim includes this, so it must need nothing but
 * libc. */
#pragma once

/* What placeholders become when only the shim can know their values. */
#define LATE_SERVER "{{@server}}"
#define LATE_PORT "{{@port}}"
#define LATE_RANK "{{@rank}}"
#define LATE_COPY "{{@copy}}"

/* In a member's results, for a rank whose output is kept apart. */
#define RANK_DIRECTORY "rank-%d"
#define RANK_LOG "output.log"

/* The prefixes of the lines that the shim adds to an MPI job's output. */
#define RANK_OBITUARY "[seatrial: rank "
#define RSH_COMPLAINT "[seatrial: the node "
