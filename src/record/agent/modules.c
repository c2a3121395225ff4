/* A module is read through its descriptor, as its path may be of another root folder. */
#include "record/agent/modules.h"

#include "module/elf/elf.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

char *hl_sent_module_key(int fd, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0) {
        hl_fail_errno(error, "cannot read a module of the program");
        return NULL;
    }
    return g_strdup_printf("%ju %ju %jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                           (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

HlModule *hl_sent_module_open(int fd, const HlContext *context, GError **error)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, error);
    return path ? hl_elf_module_open_as(link, path, context, error) : NULL;
}

HlSharedPlan hl_shared_plan_new(GBytes *plan)
{
    if (!plan)
        return HL_NO_PLAN;
    gsize size;
    const void *bytes = g_bytes_get_data(plan, &size);
    HlSharedPlan shared = {memfd_create("hotloupe", MFD_CLOEXEC), size};
    if (shared.fd >= 0 && write(shared.fd, bytes, size) != (gssize)size)
        hl_shared_plan_clear(&shared);
    g_bytes_unref(plan);
    return shared;
}

void hl_shared_plan_clear(HlSharedPlan *plan)
{
    if (plan->fd >= 0)
        close(plan->fd);
    plan->fd = -1;
}
