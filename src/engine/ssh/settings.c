#include "engine/ssh/settings.h"

static const Field ssh_fields[] = {
    { "node_dir", &field_text, offsetof(SshSettings, node_dir),
      "Where the ssh engine keeps its files on each node, if not in /tmp",
      .pattern = "^/[A-Za-z0-9_+=.,@%/-]*$", .example = "an absolute path without spaces, such as /scratch" },
    { 0 },
};

const Shape ssh_shape = { ssh_fields, sizeof(SshSettings) };
