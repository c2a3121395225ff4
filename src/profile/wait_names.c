/* The tables of names: glibc and musl, libstdc++ and libc++, Rust's standard library, parking_lot, crossbeam,
 * .NET and Mono, and the common pools and runtimes. */
#include "profile/wait_names.h"

#include "base/spelling.h"

typedef struct {
    const char *pattern; /* with wildcards, for a name without its leading underscores */
    HlWaitReason reason;
    guint flags;
} Known;

/* The first that matches counts. */
static const Known known_names[] = {
    {"*pthread_mutex_*lock*", HL_WAIT_LOCK},
    {"*pthread_rwlock_*", HL_WAIT_LOCK},
    {"*pthread_once*", HL_WAIT_LOCK},
    {"*lll_lock_wait*", HL_WAIT_LOCK},
    {"mtx_*lock", HL_WAIT_LOCK},
    {"cxa_guard_acquire", HL_WAIT_LOCK},
    {"gomp_mutex_lock*", HL_WAIT_LOCK},
    {"GOMP_critical_*", HL_WAIT_LOCK},
    {"std::*::Mutex::lock*", HL_WAIT_LOCK},
    {"std::*::RwLock::*", HL_WAIT_LOCK},
    {"std::*::Once::*", HL_WAIT_LOCK},
    {"*parking_lot::raw_mutex::*", HL_WAIT_LOCK},
    {"*parking_lot::raw_rwlock::*", HL_WAIT_LOCK},
    {"*parking_lot::once::*", HL_WAIT_LOCK},
    {"System.Threading.Monitor.*Enter*", HL_WAIT_LOCK},
    {"System.Threading.Lock.*Enter*", HL_WAIT_LOCK},
    {"System.Threading.ReaderWriterLockSlim.*Enter*", HL_WAIT_LOCK},
    {"*mono_monitor_enter*", HL_WAIT_LOCK},

    {"System.Threading.Thread.Sleep", HL_WAIT_SLEEP},

    {"*pthread_*join*", HL_WAIT_THREAD},
    {"*pthread_barrier_wait*", HL_WAIT_THREAD},
    {"thrd_join", HL_WAIT_THREAD},
    {"std::*thread::join", HL_WAIT_THREAD},
    {"std::thread::*::join", HL_WAIT_THREAD},
    {"std::thread::scoped::scope", HL_WAIT_THREAD},
    {"std::*::Barrier::wait", HL_WAIT_THREAD},
    {"rayon_core::*::in_worker_cold*", HL_WAIT_THREAD},
    {"System.Threading.Thread.Join", HL_WAIT_THREAD},
    {"gomp_team_end", HL_WAIT_THREAD},
    {"gomp_team_barrier_wait*", HL_WAIT_THREAD},

    {"*pthread_cond_*wait*", HL_WAIT_CONDITION},
    {"std::sync::mp?c::*recv*", HL_WAIT_CONDITION, HL_NAME_CHANNEL},
    {"crossbeam_channel::*recv*", HL_WAIT_CONDITION, HL_NAME_CHANNEL},
    {"flume::*recv*", HL_WAIT_CONDITION, HL_NAME_CHANNEL},

    {"rayon_core::sleep::*", .flags = HL_NAME_EXECUTOR},
    {"tokio::runtime::*park*", .flags = HL_NAME_EXECUTOR},
    {"tokio::runtime::io::driver::*", .flags = HL_NAME_EXECUTOR},
    {"async_io::driver::*", .flags = HL_NAME_EXECUTOR},
    {"g_main_context_iterate*", .flags = HL_NAME_EXECUTOR},
    {"uv__io_poll", .flags = HL_NAME_EXECUTOR},
    {"*asio::detail::scheduler::do_run_one", .flags = HL_NAME_EXECUTOR},
    {"runtime.findRunnable", .flags = HL_NAME_EXECUTOR},
    {"runtime.stopm", .flags = HL_NAME_EXECUTOR},
    {"runtime.stoplockedm", .flags = HL_NAME_EXECUTOR},
    {"runtime.sysmon", .flags = HL_NAME_EXECUTOR},
    {"runtime.templateThread", .flags = HL_NAME_EXECUTOR},
    {"coreclr_shutdown*", .flags = HL_NAME_EXECUTOR}, /* it waits for the thread that writes our events */

    /* These wait for one answer, although they wait as an idle worker or an event loop does. */
    {"std::*future*::wait*", .flags = HL_NAME_WITHIN_WORK},
    {"std::*future*::get", .flags = HL_NAME_WITHIN_WORK},
    {"std::*atomic_futex_unsigned_base::*", .flags = HL_NAME_WITHIN_WORK},
    {"System.Threading.Tasks.Task.*Wait*", .flags = HL_NAME_WITHIN_WORK},
    {"curl_easy_perform", .flags = HL_NAME_WITHIN_WORK},
    {"getaddrinfo", .flags = HL_NAME_WITHIN_WORK},

    {"epoll_wait", .flags = HL_NAME_EVENT_LOOP},
    {"epoll_pwait*", .flags = HL_NAME_EVENT_LOOP},
    {"accept", .flags = HL_NAME_EVENT_LOOP},
    {"accept4", .flags = HL_NAME_EVENT_LOOP},
    {"pause", .flags = HL_NAME_EVENT_LOOP},
    {"sigwait*", .flags = HL_NAME_EVENT_LOOP},
    {"sigtimedwait", .flags = HL_NAME_EVENT_LOOP},

    {"read", .flags = HL_NAME_READ},
    {"pread*", .flags = HL_NAME_READ},
    {"readv", .flags = HL_NAME_READ},
    {"write", .flags = HL_NAME_WRITE},
    {"pwrite*", .flags = HL_NAME_WRITE},
    {"writev", .flags = HL_NAME_WRITE},
};

/* Each matches the start of a word, or only the whole word if it ends in `$`: `populate` is not `pop`. */
static const char *const words_that_seek_work[] = {"work",    "pool", "job",     "task",       "queue",
                                                   "dequeue", "pop$", "consume", "background", "event",
                                                   "idle",    "loop", "serve",   NULL};
static const char *const words_within_work[] = {
    "acquire", "lock", "sleep", "push",  "put",    "enqueue",  "submit",     "send", "reply",
    "result",  "join", "drain", "flush", "finish", "response", "connection", NULL};

/* With its debug info, glibc's `accept` is `__libc_accept` and its `read` is `__GI___libc_read`. */
static const char *without_internal_prefixes(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_"};
    name += strspn(name, "_");
    for (guint i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i]))
            name += strlen(prefixes[i]);
        name += strspn(name, "_");
    }
    return name;
}

static gboolean starts_with_word(const char *text, const char *word)
{
    size_t length = strcspn(word, "$");
    return g_ascii_strncasecmp(text, word, length) == 0 && !(word[length] && g_ascii_islower(text[length]));
}

/* Words are parted by punctuation, as in `next_job`, or by a capital letter, as in `nextJob`. */
static gboolean has_word(const char *name, const char *const *words)
{
    for (const char *at = name; *at; at++) {
        gboolean starts_word =
            at == name || !g_ascii_isalpha(at[-1]) || (g_ascii_isupper(*at) && g_ascii_islower(at[-1]));
        for (const char *const *word = words; starts_word && *word; word++)
            if (starts_with_word(at, *word))
                return TRUE;
    }
    return FALSE;
}

gboolean hl_is_service_thread(const char *name)
{
    /* A thread of the pool is not among them: it may read a file for the user, with no frame of the user's.
     */
    return name && g_str_has_prefix(name, ".NET ") && !g_str_has_prefix(name, ".NET TP Worker") &&
           !g_str_has_prefix(name, ".NET ThreadPool") && !g_str_has_prefix(name, ".NET Long Runn");
}

gboolean hl_name_says_wait(const char *name)
{
    return has_word(name, (const char *const[]){"wait", NULL});
}

HlWaitName hl_wait_name(const HlProfile *profile, guint32 function)
{
    const HlFunction *described = hl_profile_function(profile, function);
    gboolean is_own = hl_profile_is_own(profile, function) && hl_profile_function_module(profile, function);

    /* Without debug info, a library that is linked into the program passes for the user's. */
    const char *name = without_internal_prefixes(described->name);
    for (guint i = 0; i < G_N_ELEMENTS(known_names) && !(is_own && described->file); i++)
        if (hl_wildcard_matches(known_names[i].pattern, name))
            return (HlWaitName){known_names[i].reason, known_names[i].flags};

    HlWaitName result = {.is_users = is_own};
    if (is_own && has_word(name, words_that_seek_work))
        result.flags |= HL_NAME_SEEKS_WORK;
    if (is_own && has_word(name, words_within_work))
        result.flags |= HL_NAME_WITHIN_WORK;
    return result;
}
