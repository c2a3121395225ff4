/* Stands in for the exec family and posix_spawn, and enters each program that they start.
 *
 * Entries go by the program's name, not by process id, because posix_spawn gives the id only when the program
 * may already have looked for its entry. The kernel tells a program the path by which it was executed. */
#include "census.h"

#include "export.h"
#include "record/agent/protocol.h"
#include "system.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define NO_ENTRY (-1)

static HlAgentCensus *census;
static const char *own_path;

static struct {
    __typeof__(execve) *execve;
    __typeof__(execvpe) *execvpe;
    __typeof__(posix_spawn) *posix_spawn;
    __typeof__(posix_spawnp) *posix_spawnp;
} next;

/* Early, as these are called after a fork. Another library's constructor may need them earlier still. */
__attribute__((constructor)) static void find_next(void)
{
    next.execve = HL_NEXT(execve);
    next.execvpe = HL_NEXT(execvpe);
    next.posix_spawn = HL_NEXT(posix_spawn);
    next.posix_spawnp = HL_NEXT(posix_spawnp);
}

static const char *last_part(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

static bool change_state(int entry, uint32_t from, HlCensusState to)
{
    return atomic_compare_exchange_strong(&census->entries[entry].state, &from, to);
}

/* A census that is full already tells of processes that were not seen. */
static int enter(const char *path, HlCensusState state)
{
    for (int entry = 0; census && path && entry < HL_CENSUS_ENTRIES; entry++) {
        if (!change_state(entry, HL_CENSUS_VACANT, HL_CENSUS_FILLING))
            continue;
        const char *name = last_part(path);
        size_t length = 0;
        for (; name[length] && length < HL_CENSUS_NAME_SIZE - 1; length++)
            census->entries[entry].name[length] = name[length];
        census->entries[entry].name[length] = '\0';
        census->entries[entry].state = state;
        return entry;
    }
    return NO_ENTRY;
}

static bool has_name(int entry, const char *name)
{
    const char *entered = census->entries[entry].name;
    size_t same = 0;
    while (same < HL_CENSUS_NAME_SIZE - 1 && name[same] && entered[same] == name[same])
        same++;
    return same == HL_CENSUS_NAME_SIZE - 1 || entered[same] == name[same];
}

/* Any entry of that name will do, as only their number matters. */
static void remove_entry(const char *path)
{
    for (int entry = 0; census && path && entry < HL_CENSUS_ENTRIES; entry++)
        if (census->entries[entry].state == HL_CENSUS_STARTING && has_name(entry, last_part(path)) &&
            change_state(entry, HL_CENSUS_STARTING, HL_CENSUS_VACANT))
            return;
}

void hl_census_join(int fd)
{
    census = hl_map_memory(sizeof *census, MAP_SHARED, fd);
    own_path = (const char *)getauxval(AT_EXECFN);
    remove_entry(own_path);
}

void hl_census_enter_unconnected(void)
{
    for (int entry = 0; census && own_path && entry < HL_CENSUS_ENTRIES; entry++)
        if (census->entries[entry].state == HL_CENSUS_UNCONNECTED && has_name(entry, last_part(own_path)))
            return;
    enter(own_path, HL_CENSUS_UNCONNECTED);
}

/* Gives whether there is an entry to remove if the program does not start. */
static bool before_start(const char *path)
{
    find_next();
    return enter(path, HL_CENSUS_STARTING) != NO_ENTRY;
}

static int after_start(const char *path, bool is_entered, int result)
{
    if (is_entered && result != 0)
        remove_entry(path);
    return result;
}

static int execute(const char *path, char *const argv[], char *const environment[], bool searches_path)
{
    bool is_entered = before_start(path);
    int result = (searches_path ? next.execvpe : next.execve)(path, argv, environment);
    return after_start(path, is_entered, result);
}

HL_EXPORT int execve(const char *path, char *const argv[], char *const environment[])
{
    return execute(path, argv, environment, false);
}

HL_EXPORT int execv(const char *path, char *const argv[])
{
    return execute(path, argv, environ, false);
}

HL_EXPORT int execvpe(const char *file, char *const argv[], char *const environment[])
{
    return execute(file, argv, environment, true);
}

HL_EXPORT int execvp(const char *file, char *const argv[])
{
    return execute(file, argv, environ, true);
}

/* `rest` is the arguments after `first`, up to a NULL, and then the environment if there is one. */
static int execute_list(const char *path, const char *first, va_list rest, bool has_environment,
                        bool searches_path)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return execute(path, argv, has_environment ? va_arg(rest, char **) : environ, searches_path);
}

#define EXECUTE_LIST(name, has_environment, searches_path)                            \
    HL_EXPORT int name(const char *path, const char *first, ...)                      \
    {                                                                                 \
        va_list rest;                                                                 \
        va_start(rest, first);                                                        \
        int result = execute_list(path, first, rest, has_environment, searches_path); \
        va_end(rest);                                                                 \
        return result;                                                                \
    }

EXECUTE_LIST(execl, false, false)
EXECUTE_LIST(execle, true, false)
EXECUTE_LIST(execlp, false, true)

HL_EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
    bool is_entered = before_start(path);
    return after_start(path, is_entered, next.posix_spawn(pid, path, actions, attributes, argv, environment));
}

HL_EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
    bool is_entered = before_start(file);
    return after_start(file, is_entered,
                       next.posix_spawnp(pid, file, actions, attributes, argv, environment));
}
