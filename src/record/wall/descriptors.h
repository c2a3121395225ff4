/* Names what a file descriptor of another process stands for. */
#pragma once

#include "record/wall/task.h"

/* A file's path, "pipe:[4711]", a socket's peer such as "127.0.0.1:5432", or the address on which a socket
 * listens. The caller frees it. NULL if the descriptor is closed. */
char *hl_descriptor_name(const HlTask *task, int fd);
