/* The recorder's end of protocol.h: hands out the plan, and takes the arenas that processes send. */
#pragma once

#include "base/error.h"
#include "record/agent/arena.h"
#include "record/agent/protocol.h"

/* Called while a process waits for the probes of the module in the file `fd`. Lends their plan in `*plan_fd`.
 */
typedef HlModuleAnswer HlPlanProbes(gpointer data, int fd, const HlModuleQuestion *question, int *plan_fd);

typedef struct {
    int fd;
    int census_fd;
    guint64 census_inode;
    HlAgentPlan plan;
    HlPlanProbes *plan_probes; /* may be NULL */
    gpointer data;
} HlAgentSocket;

/* Adds the socket's name to `*environment`. Close `socket` also after a failure. */
gboolean hl_agent_socket_open(HlAgentSocket *socket, HlAgentPlan plan, GStrv *environment, GError **error);
void hl_agent_socket_close(HlAgentSocket *socket);

/* From then on, agents find that the recorder is gone. */
void hl_agent_socket_hang_up(HlAgentSocket *socket);

/* Fails while any process has an agent. After it has succeeded, no agent can join the census. */
gboolean hl_agent_socket_seal_census(HlAgentSocket *socket);

/* Answers the requests that wait, up to the next arena. Gives that, mapped; NULL if there is none for now. */
HlArena *hl_agent_socket_serve(HlAgentSocket *socket, guint32 *pid);

/* The names of the programs whose census entries are in `state`, each once; NULL if there are none. */
char *hl_agent_socket_list_census(const HlAgentSocket *socket, HlCensusState state);
