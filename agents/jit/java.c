/* The JVM loads this with -agentpath, and tells it of all code that it makes.
 *
 * JVMTI is a table of functions, which its specification numbers from 1. Those numbers never change, so no
 * JDK is needed to build this. */
#include "dump.h"
#include "export.h"

#include <limits.h>
#include <string.h>

enum { GET_ENVIRONMENT = 7 }; /* in the table of the JVM itself */

enum {
    SET_EVENT_NOTIFICATION_MODE = 2,
    DEALLOCATE = 47,
    GET_CLASS_SIGNATURE = 48,
    GET_METHOD_NAME = 64,
    GET_METHOD_DECLARING_CLASS = 65,
    SET_EVENT_CALLBACKS = 122,
    ADD_CAPABILITIES = 142,
};

enum { FIRST_EVENT = 50, COMPILED_METHOD_LOAD = 68, DYNAMIC_CODE_GENERATED = 70 };

#define VERSION_1_0 0x30010000
#define CAN_GENERATE_COMPILED_METHOD_LOAD_EVENTS (1U << 27)
#define ENABLE 1

typedef struct {
    void *const *functions;
} Interface;

/* Each function gives 0 on success. */
#define FUNCTION(interface, number, ...) \
    ((int (*)(Interface *, __VA_ARGS__))(interface)->functions[(number)-1])

static FILE *dump;

/* A class's signature is like "Ljava/lang/String;". */
static void log_method(Interface *tool, void *method, int32_t size, const void *code)
{
    void *class = NULL;
    char *signature = NULL;
    char *name = NULL;
    char whole[PATH_MAX];
    if (FUNCTION(tool, GET_METHOD_DECLARING_CLASS, void *, void **)(tool, method, &class) == 0 &&
        FUNCTION(tool, GET_CLASS_SIGNATURE, void *, char **, char **)(tool, class, &signature, NULL) == 0 &&
        FUNCTION(tool, GET_METHOD_NAME, void *, char **, char **, char **)(tool, method, &name, NULL, NULL) ==
            0) {
        (void)snprintf(whole, sizeof whole, "java::%.*s.%s", (int)strcspn(signature + 1, ";"), signature + 1,
                       name);
        hl_dump_put_load(dump, whole, code, (uint64_t)size);
    }
    FUNCTION(tool, DEALLOCATE, char *)(tool, signature);
    FUNCTION(tool, DEALLOCATE, char *)(tool, name);
}

/* The interpreter, and stubs. */
static void log_other_code(Interface *tool, const char *name, const void *code, int32_t size)
{
    (void)tool;
    hl_dump_put_load(dump, name, code, (uint64_t)size);
}

HL_EXPORT int Agent_OnLoad(Interface *machine, const char *folder, void *unused);

/* The program runs even if its code cannot be logged. */
int Agent_OnLoad(Interface *machine, const char *folder, void *unused)
{
    (void)unused;
    Interface *tool = NULL;
    uint32_t capabilities[4] = {CAN_GENERATE_COMPILED_METHOD_LOAD_EVENTS};
    void *callbacks[] = {[COMPILED_METHOD_LOAD - FIRST_EVENT] = (void *)log_method,
                         [DYNAMIC_CODE_GENERATED - FIRST_EVENT] = (void *)log_other_code};
    if (dump || !(dump = hl_dump_open(folder && *folder ? folder : "/tmp")) ||
        FUNCTION(machine, GET_ENVIRONMENT, Interface **, int32_t)(machine, &tool, VERSION_1_0) != 0 ||
        FUNCTION(tool, ADD_CAPABILITIES, uint32_t *)(tool, capabilities) != 0 ||
        FUNCTION(tool, SET_EVENT_CALLBACKS, void **, int32_t)(tool, callbacks, sizeof callbacks) != 0)
        return 0;
    FUNCTION(tool, SET_EVENT_NOTIFICATION_MODE, int, int, void *, ...)
    (tool, ENABLE, COMPILED_METHOD_LOAD, NULL);
    FUNCTION(tool, SET_EVENT_NOTIFICATION_MODE, int, int, void *, ...)
    (tool, ENABLE, DYNAMIC_CODE_GENERATED, NULL);
    return 0;
}
