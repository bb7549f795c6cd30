/* The built-in workloads. Each NAME defines `const Builtin builtin_NAME` under workloads/. The runner knows
 * them only by these names. */
#pragma once

#define BUILTINS(X) X(track) X(risk) X(matmul) X(memory) X(collective)
