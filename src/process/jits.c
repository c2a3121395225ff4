/* A runtime announces its jitdump by mapping it. A perf map has a fixed path, and is looked for while a
 * process has code that is in no file. */
#include "process/jits.h"

#include "base/files.h"
#include "base/spelling.h"
#include "base/units.h"
#include "process/container.h"

#include <sys/stat.h>
#include <unistd.h>

#define SEARCH_INTERVAL (20 * HL_NS_PER_MS)

static gboolean follow(HlProcessJit *state, const HlJitSearch *search, guint32 pid, const char *name,
                       const char *path, HlJitFormat format)
{
    g_autofree char *runtime = g_strdelimit(g_strdup(name ? name : "code"), "/]", '_');
    const char *root = hl_container_root(pid);
    g_autofree char *in_root = g_strconcat(root ? root : "", path, NULL);
    g_autoptr(HlJit) jit = hl_jit_new(pid, runtime, hl_arch_host(), search->context);
    hl_jit_set_root(jit, root);
    if (!hl_jit_follow(jit, in_root, format, search->since) &&
        !hl_jit_follow(jit, path, format, search->since))
        return FALSE;
    hl_say(search->context->sink, HL_SAY_DETAIL, "reading the code of process %u from %s", pid, path);
    if (search->events_folder)
        hl_jit_follow_events(jit, search->events_folder);
    g_clear_pointer(&state->jit, hl_jit_free);
    state->jit = g_steal_pointer(&jit);
    return TRUE;
}

void hl_process_jit_note(HlProcessJit *state, const HlJitSearch *search, guint32 pid, const char *name,
                         const HlMapping *mapping)
{
    const char *path = mapping->path;
    state->has_anonymous_code |= !*path || g_str_has_prefix(path, "//anon") ||
                                 g_str_has_prefix(path, "/memfd:") || g_str_has_prefix(path, "[anon");
    if (hl_wildcard_matches("jit-*.dump", hl_path_base(path)) &&
        follow(state, search, pid, name, path, HL_JIT_DUMP) && search->removes_dumps)
        unlink(path);
}

/* Anybody may write to /tmp. */
static gboolean is_owned_alike(const char *path, guint32 pid)
{
    g_autofree char *process = g_strdup_printf("/proc/%u", pid);
    struct stat file;
    struct stat owner;
    return lstat(path, &file) == 0 &&
           (file.st_uid == geteuid() || (stat(process, &owner) == 0 && file.st_uid == owner.st_uid));
}

void hl_process_jit_advance(HlProcessJit *state, const HlJitSearch *search, guint32 pid, const char *name,
                            guint64 time)
{
    if (!state->jit && state->has_anonymous_code && time >= state->next_search) {
        const char *root = hl_container_root(pid);
        g_autofree char *path =
            g_strdup_printf("%s/tmp/perf-%u.map", root ? root : "", hl_container_own_pid(pid));
        state->next_search = time + SEARCH_INTERVAL;
        if (is_owned_alike(path, pid) && follow(state, search, pid, name, path, HL_JIT_PERF_MAP) &&
            search->removes_maps)
            unlink(path);
    }
    if (state->jit)
        hl_jit_advance(state->jit, time);
}

void hl_jit_remove_unseen_dump(const HlJitSearch *search, guint32 pid)
{
    g_autofree char *path = g_strdup_printf("jit-%u.dump", pid);
    if (search->removes_dumps)
        unlink(path);
}
