/* The kind of each warning names the gap; see profile/completeness.h. */
#include "record/agent/warnings.h"

#include "process/live.h"
#include "record/agent/preload.h"

#include <signal.h>

void hl_warn_of_unseen_processes(const HlAgentSocket *socket, HlSink *sink)
{
    g_autofree char *unwatched = hl_agent_socket_list_census(socket, HL_CENSUS_STARTING);
    if (unwatched)
        hl_warn(sink, "process-unseen",
                "what the program ran is missing: %s\nit was killed as it started, or could not be "
                "watched\n" HL_CANNOT_PRELOAD,
                unwatched);
    g_autofree char *unconnected = hl_agent_socket_list_census(socket, HL_CENSUS_UNCONNECTED);
    if (unconnected)
        hl_warn(
            sink, "process-unseen",
            "a process of %s is missing, as it could not reach hotloupe\nit needs two free file descriptors, "
            "a `ulimit -f` of 3 MB or more, and no seccomp allow-list when it starts",
            unconnected);
}

/* A shell that runs the program passes its signal on in the exit status. */
void hl_warn_of_crash(int exit_code, HlSink *sink)
{
    int signal = exit_code - 128;
    if (signal == SIGSYS)
        hl_warn(sink, "crashed",
                "a seccomp filter killed the program, probably for a system call by hotloupe's library\nthe "
                "library obeys only filters that are installed through libc's prctl or syscall; switch the "
                "program's sandbox off for this run");
    else if (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL)
        hl_warn(
            sink, "crashed",
            "the program crashed while hotloupe's library was loaded into it\nif it does not crash when it "
            "runs alone, that library is the likely cause; `heap` needs 2 KB of each thread's stack");
}

void hl_warn_of_running_process(const HlAgentSocket *socket, const char *consequence, HlSink *sink)
{
    g_autoptr(GArray) running = hl_live_sharers(socket->census_inode);
    guint32 pid = running->len > 0 ? *hl_at(running, guint32, 0) : 0;
    g_autofree char *command = pid ? hl_live_command(pid) : NULL;
    g_autofree char *which = command ? g_strdup_printf("process %u runs %s\n", pid, command) : NULL;
    hl_warn(sink, "still-running",
            "a process that the program started is still running: %s\n"
            "%smake the program stay in the foreground, or wait for its children",
            consequence, which ? which : "");
}
