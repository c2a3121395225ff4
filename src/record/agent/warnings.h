/* What the user is told at the end of a run with agents. */
#pragma once

#include "base/sink.h"
#include "record/agent/socket.h"

/* Of those that are still in the census. */
void hl_warn_of_unseen_processes(const HlAgentSocket *socket, HlSink *sink);

/* If the exit code is that of a signal which an agent may have caused. */
void hl_warn_of_crash(int exit_code, HlSink *sink);

/* Names one of the processes that have outlived the program, if it can be found. `consequence` says what that
 * means for the figures. */
void hl_warn_of_running_process(const HlAgentSocket *socket, const char *consequence, HlSink *sink);
