/* Keeps the timers' signal ours. Daemons reset every handler and thread pools block every signal: the first
 * would let a timer end the program, and the second would hide its workers. */
#include "connection.h"
#include "next.h"
#include "seccomp.h"
#include "system.h"
#include "timer/timer.h"

#include <pthread.h>

static bool is_claimed;
static struct sigaction programs; /* what the program believes to be installed */

/* libc's own. ThreadSanitizer's sigaction would put a sample off until the thread is somewhere else. */
static int (*set_action)(int number, const struct sigaction *action, struct sigaction *old);

bool hl_signal_claim(void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction ours = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* No other handler may jump out of ours, or stop the thread there. */
    sigfillset(&ours.sa_mask);
    set_action = dlsym(RTLD_NEXT, "__sigaction");
    is_claimed = set_action && set_action(HL_TIMER_SIGNAL, &ours, &programs) == 0;
    return is_claimed;
}

void hl_signal_unblock(void)
{
    uint64_t ours = 1ULL << (HL_TIMER_SIGNAL - 1);
    HL_SYSTEM_CALL(rt_sigprocmask, SIG_UNBLOCK, (long)&ours, 0, sizeof ours);
}

/* A handler returns through a system call. Where that is forbidden, no thread may get the signal again. */
void hl_agent_prepare_for_filter(void)
{
    static const long zeros[HL_SYSTEM_CALL_ARGUMENTS];
    if (!is_claimed || hl_seccomp_allows(SYS_rt_sigreturn, zeros))
        return;
    set_action(HL_TIMER_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    hl_connection_stand_down();
}

void hl_signal_pass_on(siginfo_t *info, void *context)
{
    if (programs.sa_handler == SIG_DFL) {
        is_claimed = false;
        set_action(HL_TIMER_SIGNAL, &programs, NULL);
        (void)raise(HL_TIMER_SIGNAL);
    } else if (programs.sa_handler != SIG_IGN && programs.sa_flags & SA_SIGINFO) {
        programs.sa_sigaction(HL_TIMER_SIGNAL, info, context);
    } else if (programs.sa_handler != SIG_IGN) {
        programs.sa_handler(HL_TIMER_SIGNAL);
    }
}

HL_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number != HL_TIMER_SIGNAL || !is_claimed)
        return HL_NEXT(sigaction)(number, action, old);
    struct sigaction before = programs;
    if (action)
        programs = *action;
    if (old)
        *old = before;
    return 0;
}

static sighandler_t set_handler(sighandler_t (*next)(int, sighandler_t), int number, sighandler_t handler)
{
    if (number != HL_TIMER_SIGNAL || !is_claimed)
        return next(number, handler);
    struct sigaction old;
    sigaction(number, &(struct sigaction){.sa_handler = handler}, &old);
    return old.sa_handler;
}

HL_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(HL_NEXT(signal), number, handler);
}

/* What `signal` is in strict ISO C. */
HL_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) /* NOLINT: libc's name */
{
    return set_handler(HL_NEXT(__sysv_signal), number, handler);
}

HL_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

HL_EXPORT sighandler_t ssignal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
HL_EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    if (number == HL_TIMER_SIGNAL && is_claimed && handler == SIG_HOLD)
        return programs.sa_handler;
    return set_handler(HL_NEXT(sigset), number, handler);
}
#pragma GCC diagnostic pop

static const sigset_t *without_ours(int how, const sigset_t *set, sigset_t *copy)
{
    if (!set || how == SIG_UNBLOCK || !is_claimed)
        return set;
    *copy = *set;
    sigdelset(copy, HL_TIMER_SIGNAL);
    return copy;
}

HL_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t copy;
    return HL_NEXT(pthread_sigmask)(how, without_ours(how, set, &copy), old);
}

HL_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t copy;
    return HL_NEXT(sigprocmask)(how, without_ours(how, set, &copy), old);
}
