/* Debug files and source are read by another thread, perhaps after the process has ended. A descriptor of its
 * root folder outlasts it, and one of its namespace keeps the mounts under that in place. */
#include "process/container.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_ROOTS 64

typedef struct {
    ino_t namespace;
    struct stat folder;
    char path[32];
} Root;

static Root roots[MOST_ROOTS];
static guint root_count;

static const char *hold_root(const char *namespace_path, const char *folder_path, Root root)
{
    int folder = root_count < MOST_ROOTS ? open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        return NULL;
    (void)!open(namespace_path, O_RDONLY | O_CLOEXEC);
    g_snprintf(root.path, sizeof root.path, "/proc/self/fd/%d", folder);
    roots[root_count] = root;
    return roots[root_count++].path;
}

const char *hl_container_root(guint32 pid)
{
    g_autofree char *namespace_path = g_strdup_printf("/proc/%u/ns/mnt", pid);
    g_autofree char *folder_path = g_strdup_printf("/proc/%u/root", pid);
    struct stat namespace;
    Root root = {0};
    if (stat(namespace_path, &namespace) != 0 || stat(folder_path, &root.folder) != 0 ||
        (hl_is_same_file(namespace_path, "/proc/self/ns/mnt") && hl_is_same_file(folder_path, "/")))
        return NULL;
    root.namespace = namespace.st_ino;
    for (guint i = 0; i < root_count; i++)
        if (roots[i].namespace == root.namespace && roots[i].folder.st_dev == root.folder.st_dev &&
            roots[i].folder.st_ino == root.folder.st_ino)
            return roots[i].path;
    return hold_root(namespace_path, folder_path, root);
}

/* The line lists its ids from our namespace inward. */
guint32 hl_container_own_pid(guint32 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/status", pid);
    g_autofree char *status = NULL;
    char *line = g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nNSpid:\t") : NULL;
    if (!line)
        return pid;
    line = g_strdelimit(line + 1, "\n", '\0');
    return (guint32)g_ascii_strtoull(strrchr(line, '\t'), NULL, 10);
}
