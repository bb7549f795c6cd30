/* What the plan and the shim agree on about ranks. For code that has only libc, too. */
#pragma once

/* What placeholders become when only the shim can know their values. */
#define LATE_SERVER "{{@server}}"
#define LATE_PORT "{{@port}}"
#define LATE_RANK "{{@rank}}"
#define LATE_COPY "{{@copy}}"

/* In a member's results, for a rank whose output is kept apart. */
#define RANK_DIRECTORY "rank-%d"
#define RANK_LOG "output.log"

/* How lines start that the shim's MPI parts add to the output. */
#define RANK_OBITUARY "[seatrial: rank "
#define RSH_COMPLAINT "[seatrial: the node "
