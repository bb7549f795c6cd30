/* Reading a file of a broken driver, or a mount whose server is gone, can hang for good. So each part of a
 * snapshot is a task in a process of its own. They run side by side, and one that is late is left behind. */
#pragma once

#include <stdbool.h>

#define TOOL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Runs COLLECT, which prints items, in a new process with a deadline of SECONDS. KEY is the first item that
 * it will read. */
void task_start(const char *key, double seconds, void (*collect)(const void *data), const void *data);

/* In a task: says what it reads next, which is marked as timed out if the task gets no further. */
void task_reads(const char *key);

/* In a task: runs a tool, and prints its output as the item KEY. EXEC replaces the process with ARGV, and
 * returns only if there is no such tool. Returns whether there is one. */
bool task_run_tool(const char *key, void (*exec)(char *const *argv), char *const *argv);

/* An EXEC for task_run_tool that also searches the sbin directories. */
void task_exec(char *const *argv);

/* Waits for every task, and prints what they found in the order in which they were started. */
void tasks_finish(void);
