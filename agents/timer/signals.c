/* Keeps the timers' signal ours. Daemons reset every handler and thread pools block every signal: the first
 * would let a timer end the program, and the second would hide its workers. */
#include "timer/timer.h"

#include <pthread.h>

/* The traditional SIGSTKSZ, which holds the kernel's frame and a sample's. */
#define ROOM_FOR_A_SAMPLE 8192

static bool is_claimed;
static struct sigaction programs; /* what the program believes to be installed */

bool hl_signal_claim(void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction ours = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* No other handler may jump out of ours, or stop the thread there. */
    sigfillset(&ours.sa_mask);
    /* A handler may be the first to call these, and must not have to look them up. */
    sigaction(HL_TIMER_SIGNAL, NULL, NULL);
    pthread_sigmask(SIG_BLOCK, NULL, NULL);
    sigprocmask(SIG_BLOCK, NULL, NULL);
    signal(0, SIG_DFL);
    __sysv_signal(0, SIG_DFL);
    sigaltstack(NULL, NULL);
    return is_claimed = sigaction(HL_TIMER_SIGNAL, &ours, &programs) == 0;
}

void hl_signal_unblock(void)
{
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, HL_TIMER_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
}

void hl_signal_pass_on(siginfo_t *info, void *context)
{
    if (programs.sa_handler == SIG_DFL) {
        is_claimed = false;
        sigaction(HL_TIMER_SIGNAL, &programs, NULL);
        (void)raise(HL_TIMER_SIGNAL);
    } else if (programs.sa_handler != SIG_IGN && programs.sa_flags & SA_SIGINFO) {
        programs.sa_sigaction(HL_TIMER_SIGNAL, info, context);
    } else if (programs.sa_handler != SIG_IGN) {
        programs.sa_handler(HL_TIMER_SIGNAL);
    }
}

static int next_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return HL_NEXT(sigaction)(number, action, old);
}

HL_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number != HL_TIMER_SIGNAL || !is_claimed)
        return next_sigaction(number, action, old);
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

/* Samples are taken on the stack for signals, as Go needs, unless one would overflow it. */
HL_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct sigaction ours;
    if (is_claimed && stack && !(stack->ss_flags & SS_DISABLE) && stack->ss_size < ROOM_FOR_A_SAMPLE &&
        next_sigaction(HL_TIMER_SIGNAL, NULL, &ours) == 0) {
        ours.sa_flags &= ~SA_ONSTACK;
        next_sigaction(HL_TIMER_SIGNAL, &ours, NULL);
    }
    return HL_NEXT(sigaltstack)(stack, old);
}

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
