/* `seatrial hep-score`, for the other commands. */
#pragma once

/* Carries on the run in DIR, whose origin has "hep-score". Returns one of hep-score's exit codes. */
int hep_score_resume(const char *dir);
