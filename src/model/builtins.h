/* The built-in workloads. Each NAME defines `const Builtin builtin_NAME` under workloads/. The runner knows
 * them only by these names. */
#pragma once

#define BUILTINS(X) X(track) X(risk) X(matmul) X(memory) X(patterns) X(copies) X(collective) X(rdma)

/* seatrial sets this, and a builtin's exit code then says whose fault it was. Without it, 2 is for whatever
 * is found before the start, and 1 for the rest. */
#define BUILTIN_FAULTS_VARIABLE "SEATRIAL_TELL_FAULTS"

enum {
    BUILTIN_EXIT_WRONG = 1, /* a wrong answer, or a device that failed */
    BUILTIN_EXIT_SETUP = 2, /* its arguments, too little memory, or a library that is missing */
};

/* Before a builtin's name and arguments, checks what it can of those without looking at the machine. A
 * mistake is printed as {message, hint}. */
#define BUILTIN_VALIDATE "--validate"

/* How many threads a workload is to start, where that is not simply one for each CPU that it can use. */
#define THREADS_VARIABLE "SEATRIAL_THREADS"
