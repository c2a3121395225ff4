/* What differs for a process in another mount or PID namespace, as in a container. */
#pragma once

#include <glib.h>

/* A path to the process's root folder, or NULL if it sees our own files. The path stays good until we exit,
 * also after the container has ended. */
const char *hl_container_root(guint32 pid);

/* The id by which the process knows itself; `pid` if that cannot be read. */
guint32 hl_container_own_pid(guint32 pid);
