/* Only the kernel knows a mapping's absolute path and inode. */
#include "maps.h"

#include "writer.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#define MAX_LINE (PATH_MAX + 128)

/* Not on the stack, which may be a small one. */
typedef struct {
    union {
        uint64_t words[MAX_LINE / sizeof(uint64_t)];
        char text[MAX_LINE];
    } line;
    char chunk[4096];
} Buffers;

/* Leaves `*text` after the character that ends the number. */
static uint64_t read_hex(const char **text)
{
    uint64_t number = 0;
    for (char digit; (digit = *(*text)++) >= '0';)
        number = 16 * number + (uint64_t)(digit >= 'a' ? digit - 'a' + 10 : digit - '0');
    return number;
}

/* After chroot there may be no /proc, but the recorder has one. */
static void ask_recorder_to_read(void)
{
    if (!hl_agent_waits_for_room)
        return;
    hl_write_plain_event(HL_AGENT_MAPPING, NULL);
    hl_connection_pause_until_read();
}

void hl_maps_send(bool (*is_new)(uint64_t start), void (*remember)(uint64_t start, uint64_t end))
{
    long fd = HL_SYSTEM_CALL(openat, AT_FDCWD, (long)"/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        ask_recorder_to_read();
        return;
    }
    Buffers *buffers = hl_map_memory(sizeof *buffers, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    size_t length = 0;
    for (long size;
         buffers && (size = HL_SYSTEM_CALL(read, fd, (long)buffers->chunk, sizeof buffers->chunk)) > 0;) {
        for (long i = 0; i < size; i++) {
            if (buffers->chunk[i] != '\n') {
                if (length + 1 < MAX_LINE)
                    buffers->line.text[length++] = buffers->chunk[i];
                continue;
            }
            /* A line starts like "7f10-7f20 r-xp". */
            buffers->line.text[length] = '\0';
            const char *text = buffers->line.text;
            uint64_t start = read_hex(&text);
            uint64_t end = read_hex(&text);
            uint32_t words = (uint32_t)(length / sizeof(uint64_t) + 1);
            if (text[2] == 'x' && is_new(start) &&
                hl_write_event(HL_AGENT_MAPPING, NULL, (HlAgentStack){0}, buffers->line.words, words))
                remember(start, end);
            length = 0;
        }
    }
    HL_SYSTEM_CALL(close, fd);
    if (buffers)
        hl_unmap_memory(buffers, sizeof *buffers);
}
