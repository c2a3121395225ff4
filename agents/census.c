/* Stands in for the functions of the C library that start a program, and enters each program that they start.
 * system and popen need stand-ins of their own, as the C library's calls to itself do not pass through ours.
 *
 * Entries go by the program's name, not by process id, because posix_spawn gives the id only when the program
 * may already have looked for its entry. The kernel tells a program the path by which it was executed. */
#include "census.h"

#include "export.h"
#include "next.h"
#include "record/agent/protocol.h"
#include "system.h"
#include "text.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define NO_ENTRY (-1)

#define SHELL "/bin/sh"
#define LOADER "ld.so"
#define DESCRIPTORS "/dev/fd/"

/* Where the kernel put the number of the program's arguments, which they follow. musl does not say. */
extern void *__libc_stack_end __attribute__((weak));

static HlAgentCensus *census;
static const char *own_path;

/* What a program is entered as: the last part of its path, but for the dynamic loader and a descriptor. */
static const char *name_of(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (*at == '/')
            name = at + 1;
    if (hl_has_prefix(name, "ld-linux"))
        return LOADER;
    return hl_has_prefix(path, DESCRIPTORS) && name == path + strlen(DESCRIPTORS) ? path : name;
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
        const char *name = name_of(path);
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
static bool remove_entry(const char *path)
{
    for (int entry = 0; census && path && entry < HL_CENSUS_ENTRIES; entry++)
        if (census->entries[entry].state == HL_CENSUS_STARTING && has_name(entry, name_of(path)) &&
            change_state(entry, HL_CENSUS_STARTING, HL_CENSUS_VACANT))
            return true;
    return false;
}

/* Two kinds of program are not told the path that was executed. The dynamic loader, when it is run by hand,
 * puts the program's path in place of its own. And execvp gives a script without `#!` to the shell. */
static const char *other_executed_path(void)
{
    if (getauxval(AT_BASE) == 0)
        return LOADER;
    if (!own_path || !hl_is_same_text(own_path, SHELL) || !&__libc_stack_end)
        return NULL;
    char **arguments = (char **)__libc_stack_end + 1;
    return arguments[0] ? arguments[1] : NULL;
}

void hl_census_join(int fd)
{
    census = hl_map_memory(sizeof *census, MAP_SHARED, fd);
    own_path = (const char *)getauxval(AT_EXECFN);
    if (!remove_entry(own_path))
        remove_entry(other_executed_path());
}

void hl_census_enter_unconnected(void)
{
    for (int entry = 0; census && own_path && entry < HL_CENSUS_ENTRIES; entry++)
        if (census->entries[entry].state == HL_CENSUS_UNCONNECTED && has_name(entry, name_of(own_path)))
            return;
    enter(own_path, HL_CENSUS_UNCONNECTED);
}

/* Gives whether there is an entry to remove if the program does not start. */
static bool before_start(const char *path)
{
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
    int result = (searches_path ? HL_NEXT(execvpe) : HL_NEXT(execve))(path, argv, environment);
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

/* The path that the kernel tells a program which is executed by its descriptor. */
typedef struct {
    char text[sizeof DESCRIPTORS "4294967295"];
} DescriptorPath;

static DescriptorPath path_of_descriptor(unsigned fd)
{
    DescriptorPath path = {DESCRIPTORS};
    size_t last = strlen(DESCRIPTORS);
    for (unsigned rest = fd; rest >= 10; rest /= 10)
        last++;
    for (size_t at = last; at >= strlen(DESCRIPTORS); at--, fd /= 10)
        path.text[at] = (char)('0' + fd % 10);
    return path;
}

HL_EXPORT int fexecve(int fd, char *const argv[], char *const environment[])
{
    DescriptorPath path = path_of_descriptor((unsigned)fd);
    bool is_entered = before_start(path.text);
    return after_start(path.text, is_entered, HL_NEXT(fexecve)(fd, argv, environment));
}

HL_EXPORT int execveat(int fd, const char *path, char *const argv[], char *const environment[], int flags)
{
    DescriptorPath descriptor = path_of_descriptor((unsigned)fd);
    /* Read through a volatile, as the C library declares that it is never NULL. That is for the kernel to
     * refuse. */
    const char *volatile given = path;
    const char *executed = given && given[0] ? path : descriptor.text;
    bool is_entered = before_start(executed);
    __typeof__(execveat) *next = HL_NEXT(execveat); /* NULL under musl */
    if (next)
        return after_start(executed, is_entered, next(fd, path, argv, environment, flags));
    errno = ENOSYS;
    return after_start(executed, is_entered, -1);
}

HL_EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
    bool is_entered = before_start(path);
    return after_start(path, is_entered,
                       HL_NEXT(posix_spawn)(pid, path, actions, attributes, argv, environment));
}

HL_EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
    bool is_entered = before_start(file);
    return after_start(file, is_entered,
                       HL_NEXT(posix_spawnp)(pid, file, actions, attributes, argv, environment));
}

/* Its status does not tell a shell that failed from one that could not start, so the entry is not taken back.
 */
HL_EXPORT int system(const char *command)
{
    before_start(SHELL);
    return HL_NEXT(system)(command);
}

HL_EXPORT FILE *popen(const char *command, const char *mode)
{
    bool is_entered = before_start(SHELL);
    FILE *stream = HL_NEXT(popen)(command, mode);
    if (is_entered && !stream)
        remove_entry(SHELL);
    return stream;
}
