/* Gives each thread a timer on its own CPU time. Such a timer fires only in a thread that is running, as it
 * returns to the program, so it interrupts no system call. */
#include "census.h"
#include "modules.h"
#include "next.h"
#include "timer/timer.h"
#include "walkers.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#define NS_PER_SECOND 1000000000
#define NO_TIMER (-1)

/* More than the part of a thread's stack that lies above its descriptor. */
#define ABOVE_DESCRIPTOR 16384

static uint64_t period; /* 0 if no recorder wants this program */
static uint64_t tick;
static pthread_key_t at_thread_exit;
static __thread int timer;

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &period)
        hl_take_sample(context, period * (1 + (uint64_t)info->si_overrun));
    else
        hl_signal_pass_on(info, context);
}

static struct timespec timespec_of(uint64_t time)
{
    return (struct timespec){(time_t)(time / NS_PER_SECOND), (long)(time % NS_PER_SECOND)};
}

/* The kernel looks at timers once a tick. With the first expiry anywhere in the rest of a period, a thread
 * that lives for a tenth of one has a chance in ten of a sample. */
static void start_timer(void)
{
    struct sigevent event = {.sigev_value.sival_ptr = &period,
                             .sigev_signo = HL_TIMER_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = (pid_t)HL_SYSTEM_CALL(gettid, 0)};
    uint64_t chance = hl_agent_ticks(false, hl_read_clock) * 0x9e3779b97f4a7c15 >> 32;
    struct itimerspec times = {timespec_of(period),
                               timespec_of(1 + (period > tick ? chance % (period - tick) : 0))};
    if (HL_SYSTEM_CALL(timer_create, CLOCK_THREAD_CPUTIME_ID, (long)&event, (long)&timer) == 0) {
        HL_SYSTEM_CALL(timer_settime, timer, 0, (long)&times);
        return;
    }
    timer = NO_TIMER;
    hl_census_enter_unconnected();
}

static void leave_thread(void *unused)
{
    if (timer == NO_TIMER || HL_SYSTEM_CALL(timer_delete, timer) == 0)
        hl_signal_stack_remove();
}

/* This may run before a sanitizer has set the thread up, so it calls nothing that one replaces. */
static void enter_thread(void *signal_stack)
{
    hl_signal_stack_install(signal_stack);
    pthread_setspecific(at_thread_exit, &period);
    hl_signal_unblock();
    start_timer();
}

static void find_main_stack(void)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *low = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    hl_sample_know_stack((uint64_t)low, (uint64_t)low + size);
}

static void set_up(void)
{
    if (!hl_connection_set_up(environ) || !hl_connection_is_open() || !hl_walkers_set_up())
        return;
    /* What pthread_atfork calls, which musl lacks. */
    int (*at_fork)(void (*)(void), void (*)(void), void (*)(void), void *) =
        dlsym(RTLD_NEXT, "__register_atfork");
    void *signal_stack = hl_signal_stack_new();
    if (!signal_stack || pthread_key_create(&at_thread_exit, leave_thread) != 0 ||
        !hl_signal_claim(on_signal))
        return;
    period = hl_plan.sample_period;
    tick = hl_timer_resolution();
    at_fork(NULL, NULL, start_timer, NULL);
    find_main_stack();
    enter_thread(signal_stack);
}

/* Another library's constructor may start a thread before ours has run. The first call is before any thread.
 */
__attribute__((constructor)) static void begin(void)
{
    static atomic_bool has_begun;
    if (atomic_exchange(&has_begun, true))
        return;
    int saved = errno;
    set_up();
    errno = saved;
}

/* What a new thread needs to know. It stands at the far end of that thread's signal stack. */
typedef struct {
    void *(*function)(void *);
    void *argument;
    size_t stack_size;
} Start;

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    size_t size = 0;
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

/* NULL if the thread is to be started as it is. */
static Start *new_start(void *function, void *argument, const pthread_attr_t *attributes)
{
    begin();
    Start *start = period ? hl_signal_stack_new() : NULL;
    if (start)
        *start = (Start){function, argument, stack_size_of(attributes)};
    return start;
}

/* glibc puts a thread's descriptor at the top of its stack. pthread_getattr_np would allocate. */
static __attribute__((noinline)) void enter_new_thread(Start *start)
{
    uint64_t top = (uint64_t)pthread_self();
    hl_sample_know_stack(top + ABOVE_DESCRIPTOR - start->stack_size, top);
    enter_thread(start);
}

/* Ends in a tail call, and so is on no stack. That passes on a C11 thread's int as well as a pointer. */
static void *run_thread(void *data)
{
    Start start = *(Start *)data;
    enter_new_thread(data);
    return start.function(start.argument);
}

HL_EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *),
                             void *argument)
{
    Start *start = new_start(function, argument, attributes);
    if (!start)
        return HL_NEXT(pthread_create)(id, attributes, function, argument);
    int cause = HL_NEXT(pthread_create)(id, attributes, run_thread, start);
    if (cause)
        hl_signal_stack_free(start);
    return cause;
}

HL_EXPORT int thrd_create(thrd_t *id, thrd_start_t function, void *argument)
{
    Start *start = new_start(function, argument, NULL);
    if (!start)
        return HL_NEXT(thrd_create)(id, function, argument);
    int result = HL_NEXT(thrd_create)(id, (thrd_start_t)(void *)run_thread, start);
    if (result != thrd_success)
        hl_signal_stack_free(start);
    return result;
}

HL_EXPORT int dlclose(void *handle)
{
    int result = HL_NEXT(dlclose)(handle);
    if (period)
        hl_modules_forget();
    return result;
}
