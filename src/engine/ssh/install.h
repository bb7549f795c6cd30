/* What the ssh engine copies to a node: seatrial's three programs, and the libraries that the node may lack.
 * install.sh decides there which of them it wants. */
#pragma once

#include "engine/engine.h"

typedef struct Installer Installer;

/* POOL owns it. */
Installer *installer_new(const Suite *suite, Pool *pool, Error **err);

/* The script for a node's sh. DIRECTORY is the name of the run's directory there. */
GBytes *installer_script(const Installer *installer, const char *directory);

/* The content of the file that the script has asked for by NUMBER, or NULL. */
GBytes *installer_file(const Installer *installer, const char *number);

/* Explains the words that followed the script's "refuse". Returns false. */
bool installer_explain(const char *refusal, Error **err);
