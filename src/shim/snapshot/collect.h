/* Prints a snapshot of this node. It changes nothing and interprets nothing: check/health/ has the rules. */
#pragma once

/* ARGV starts with SHIM_SNAPSHOT, and its options (shim/protocol.h) follow. Returns the exit code. */
int snapshot_main(char **argv);
