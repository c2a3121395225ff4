/* The quick way is to borrow the socket and ask it. Where that is refused, as in most containers, the socket
 * is looked up in the tables of /proc/PID/net. They take milliseconds to read, so a copy is kept. */
#include "record/wall/sockets.h"

#include "base/units.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Reading a table earns a rest that is this many times the CPU time which it took. Rests that were not needed
 * are saved up to a limit, so that a few new sockets in a row are all named. */
#define REST_FACTOR 20
#define MOST_SAVED_REST (2 * HL_NS_PER_SECOND)

/* The kernel's tables, and its names for the protocols that each one lists. */
static const struct {
    const char *table;
    const char *protocols[3];
} tables[] = {
    {"tcp", {"TCP", "MPTCP"}}, {"tcp6", {"TCPv6", "MPTCPv6"}}, {"udp", {"UDP"}}, {"udp6", {"UDPv6"}}};

#define TABLE_COUNT G_N_ELEMENTS(tables)

struct HlSockets {
    GHashTable *names[TABLE_COUNT]; /* by inode */
    guint64 next_reading;
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
} Address;

/* NULL for an address without a name, such as that of a socket pair. */
static char *format_address(const Address *address)
{
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET && inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host))
        return g_strdup_printf("%s:%u", host, ntohs(address->v4.sin_port));
    if (address->any.sa_family == AF_INET6 && inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host))
        return g_strdup_printf("[%s]:%u", host, ntohs(address->v6.sin6_port));
    if (address->any.sa_family != AF_UNIX)
        return NULL;
    const char *path = address->local.sun_path;
    int longest = sizeof address->local.sun_path;
    if (path[0])
        return g_strdup_printf("%.*s", longest, path);
    return path[1] ? g_strdup_printf("@%.*s", longest - 1, path + 1) : NULL;
}

/* A duplicate of the descriptor, or -1. That takes Linux 5.6. */
static int borrow(const HlTask *task, int fd)
{
    int process = (int)syscall(SYS_pidfd_open, task->pid, 0);
    if (process < 0)
        return -1;
    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    return copy;
}

/* An address without a port is that of a socket that is not connected. */
static char *choose_name(const Address *peer, const Address *own)
{
    gboolean is_connected = peer->any.sa_family == AF_UNIX || peer->v4.sin_port != 0;
    char *name = is_connected ? format_address(peer) : NULL;
    if (name)
        return name;
    g_autofree char *local = format_address(own);
    return local ? g_strconcat("socket on ", local, NULL) : NULL;
}

static char *ask_socket(int socket)
{
    Address peer = {0};
    Address own = {0};
    getpeername(socket, &peer.any, &(socklen_t){sizeof peer});
    getsockname(socket, &own.any, &(socklen_t){sizeof own});
    return choose_name(&peer, &own);
}

/* The kernel prints an address as 32-bit words in the processor's byte order, and then ":PORT". */
static Address parse_address(const char *text)
{
    enum { WORD_DIGITS = 8 };
    guint32 words[4] = {0};
    gsize digits = strcspn(text, ":");
    for (gsize i = 0; i < MIN(digits / WORD_DIGITS, G_N_ELEMENTS(words)); i++) {
        g_autofree char *word = g_strndup(text + i * WORD_DIGITS, WORD_DIGITS);
        words[i] = (guint32)g_ascii_strtoull(word, NULL, 16);
    }
    guint16 port = text[digits] ? htons((guint16)g_ascii_strtoull(text + digits + 1, NULL, 16)) : 0;
    if (digits == WORD_DIGITS)
        return (Address){.v4 = {AF_INET, port, {words[0]}}};
    Address address = {.v6 = {AF_INET6, port}};
    memcpy(&address.v6.sin6_addr, words, sizeof words);
    return address;
}

static void read_table(GHashTable *names, const HlTask *task, const char *table)
{
    enum { OWN_FIELD = 1, PEER_FIELD = 2, INODE_FIELD = 9, FIELDS };
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/net/%s", task->pid, task->tid, table);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    char *lines = NULL;
    for (char *line = strtok_r(text, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
        const char *fields[FIELDS];
        char *rest = NULL;
        for (guint i = 0; i < FIELDS; i++)
            fields[i] = strtok_r(i == 0 ? line : NULL, " ", &rest);
        guint32 inode = fields[INODE_FIELD] ? (guint32)g_ascii_strtoull(fields[INODE_FIELD], NULL, 10) : 0;
        if (!inode)
            continue;
        Address peer = parse_address(fields[PEER_FIELD]);
        Address own = parse_address(fields[OWN_FIELD]);
        g_hash_table_insert(names, GUINT_TO_POINTER(inode), choose_name(&peer, &own));
    }
}

/* The index of the table that lists the socket, or TABLE_COUNT. */
static guint table_of(const HlTask *task, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/fd/%d", task->pid, task->tid, fd);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    guint index = 0;
    while (index < TABLE_COUNT && !g_strv_contains(tables[index].protocols, protocol))
        index++;
    return index;
}

static const char *look_up(HlSockets *sockets, const HlTask *task, int fd, guint32 inode)
{
    guint index = table_of(task, fd);
    if (index == TABLE_COUNT)
        return NULL;
    GHashTable *names = sockets->names[index];
    gpointer key = GUINT_TO_POINTER(inode);
    guint64 now = hl_now();
    if (!g_hash_table_contains(names, key) && now >= sockets->next_reading) {
        guint64 start = hl_own_cpu_time();
        g_hash_table_remove_all(names);
        read_table(names, task, tables[index].table);
        guint64 saved = MIN(now - sockets->next_reading, MOST_SAVED_REST);
        sockets->next_reading = now - saved + (hl_own_cpu_time() - start) * REST_FACTOR;
    }
    return g_hash_table_lookup(names, key);
}

HlSockets *hl_sockets_new(void)
{
    HlSockets *sockets = g_new0(HlSockets, 1);
    for (guint i = 0; i < TABLE_COUNT; i++)
        sockets->names[i] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return sockets;
}

void hl_sockets_free(HlSockets *sockets)
{
    for (guint i = 0; i < TABLE_COUNT; i++)
        g_hash_table_unref(sockets->names[i]);
    g_free(sockets);
}

char *hl_sockets_name(HlSockets *sockets, const HlTask *task, int fd, guint32 inode)
{
    int socket = borrow(task, fd);
    if (socket < 0)
        return g_strdup(look_up(sockets, task, fd, inode));
    char *name = ask_socket(socket);
    close(socket);
    return name;
}
