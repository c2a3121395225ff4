/* Our side of agents/loads.c. */
#include "bench/loads.h"

#include "base/files.h"
#include "bench/loads_protocol.h"
#include "module/origin.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* Under an audit library, glibc sizes thread-local storage before it has seen the program's libraries.
 * Without room to spare, those with much of it, such as jemalloc, fail to load. */
#define SPARE_TLS "glibc.rtld.optional_static_tls=32768"

static void add_to_list(HlProgram *program, const char *variable, const char *item)
{
    const char *list =
        program->environment ? g_environ_getenv(program->environment, variable) : g_getenv(variable);
    if (list && strstr(list, item))
        return;
    g_autofree char *longer = g_strjoin(":", item, list, NULL);
    hl_program_set_variable(program, variable, longer);
}

static gboolean add_agent(HlProgram *program, GError **error)
{
    g_autofree char *agent = hl_find_agent("libhotloupe-loads.so", error);
    if (!agent)
        return FALSE;
    if (strchr(agent, ':'))
        return hl_fail(error, HL_ERROR_FAILED,
                       "the dynamic loader cannot be given the path %s\n"
                       "install hotloupe in a folder whose path has no colon",
                       agent);
    add_to_list(program, "LD_AUDIT", agent);
    add_to_list(program, "GLIBC_TUNABLES", SPARE_TLS);
    return TRUE;
}

gboolean hl_program_redirect_loads(HlProgram *program, const char *new_root, const char *old_root,
                                   GError **error)
{
    hl_program_set_variable(program, HL_LOADS_NEW_ROOT, new_root);
    hl_program_set_variable(program, HL_LOADS_OLD_ROOT, old_root);
    return add_agent(program, error);
}

GHashTable *hl_loads_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static gboolean read_log(const char *path, GHashTable *loads, GError **error)
{
    g_autoptr(GBytes) bytes = hl_map_file(path, G_MAXUINT64, NULL, error);
    if (!bytes)
        return FALSE;
    HlCursor log = hl_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    while (hl_cursor_left(&log) > 0) {
        const char *asked = hl_cursor_string(&log);
        const char *mapped = hl_cursor_string(&log);
        if (!asked || !mapped)
            break;
        if (!hl_is_system_module(mapped))
            g_hash_table_insert(loads, g_strdup(asked), g_strdup(mapped));
    }
    return TRUE;
}

gboolean hl_candidate_find_loads(const HlCandidate *candidate, int interrupts, GHashTable *loads,
                                 gboolean *has_failed, GError **error)
{
    g_autoptr(HlProgram) program = candidate->runner->alone(candidate, 0, 1);
    g_autofree char *log = NULL;
    int fd = add_agent(program, error) ? g_file_open_tmp("hotloupe-XXXXXX", &log, error) : -1;
    if (fd < 0)
        return FALSE;
    close(fd);
    hl_program_set_variable(program, HL_LOADS_LOG, log);
    HlTiming run;
    gboolean is_read = hl_candidate_prepare(candidate, interrupts, error) &&
                       hl_child_run(program, interrupts, TRUE, &run, error) && read_log(log, loads, error);
    g_unlink(log);
    *has_failed |= is_read && run.status != 0 && !candidate->may_fail;
    return is_read;
}
