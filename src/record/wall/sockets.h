/* Names the sockets of other processes. */
#pragma once

#include "record/wall/task.h"

typedef struct HlSockets HlSockets;

HlSockets *hl_sockets_new(void);
void hl_sockets_free(HlSockets *sockets);

/* The peer, as in "127.0.0.1:5432" or "/run/db.sock". Without a peer that has a name, it is the socket's own
 * address, as in "socket on 0.0.0.0:80". The caller frees it. NULL if neither can be had. */
char *hl_sockets_name(HlSockets *sockets, const HlTask *task, int fd, guint32 inode);
