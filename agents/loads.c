/* An audit library for the dynamic loader (see rtld-audit(7)), with which `bench` keeps two builds apart.
 *
 * It logs each file of code that a process maps, and it makes an old build load its own libraries in place of
 * today's. bench/loads_protocol.h describes the variables that ask for either. The loader calls it under its
 * lock, so static buffers are safe. */
#include "bench/loads_protocol.h"
#include "export.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* Resolves the links in the folders of `name`, but not its last part: libx.so.1 keeps its name when the file
 * behind it gets a new one. */
static bool resolve_folder(const char *name, char resolved[PATH_MAX])
{
    const char *base = strrchr(name, '/');
    char folder[PATH_MAX];
    char real[PATH_MAX];
    if (!base)
        return false;
    (void)snprintf(folder, sizeof folder, "%.*s/", (int)(base - name), name);
    return realpath(folder, real) &&
           snprintf(resolved, PATH_MAX, "%s%s", real[1] ? real : "", base) < PATH_MAX;
}

/* The loader's own name for an object does not show a redirection, so the kernel is asked. */
static bool find_mapped_file(const void *address, char path[PATH_MAX])
{
    static char line[2 * PATH_MAX];
    FILE *maps = fopen("/proc/self/maps", "re");
    bool is_found = false;
    while (maps && !is_found && fgets(line, sizeof line, maps)) {
        char *dash;
        uintptr_t start = strtoull(line, &dash, 16);
        uintptr_t end = strtoull(dash + 1, NULL, 16);
        const char *file = strchr(line, '/');
        is_found = file && start <= (uintptr_t)address && (uintptr_t)address < end;
        if (is_found)
            (void)snprintf(path, PATH_MAX, "%.*s", (int)strcspn(file, "\n"), file);
    }
    if (maps)
        (void)fclose(maps);
    return is_found;
}

HL_EXPORT unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

HL_EXPORT unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    static char name[PATH_MAX];
    static char mapped[PATH_MAX];
    const char *log = getenv(HL_LOADS_LOG);
    if (!log || !find_mapped_file(map->l_ld, mapped))
        return 0;
    char *asked = resolve_folder(map->l_name, name) ? name : mapped;
    int fd = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return 0;
    /* One write, as other processes append to the same file. */
    struct iovec record[] = {{asked, strlen(asked) + 1}, {mapped, strlen(mapped) + 1}};
    (void)!writev(fd, record, 2);
    close(fd);
    return 0;
}

HL_EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    static char today[PATH_MAX];
    static char old[PATH_MAX];
    static char real[PATH_MAX];
    const char *new_root = getenv(HL_LOADS_NEW_ROOT);
    const char *old_root = getenv(HL_LOADS_OLD_ROOT);
    if (!new_root || !old_root || !resolve_folder(name, today))
        return (char *)name;
    if (is_under(today, old_root) || !is_under(today, new_root))
        return (char *)name;
    bool fits = snprintf(old, sizeof old, "%s%s", old_root, today + strlen(new_root)) < PATH_MAX;
    return fits && realpath(old, real) && is_under(real, old_root) ? old : (char *)name;
}
