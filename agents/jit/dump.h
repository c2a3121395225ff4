/* The JIT agent is loaded into runtimes that do not log their code as a recorder needs it: at once, and with
 * its bytes. For Mono and the JVM it writes a jitdump. V8 and CPython write their own, which it flushes. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum { HL_RECORD_LOAD = 0, HL_RECORD_LINES = 2 };

/* NULL if it cannot be made. */
FILE *hl_dump_open(const char *folder);

void hl_dump_put(FILE *out, const void *bytes, size_t size);

/* `size` is that of what follows the header. */
void hl_dump_put_header(FILE *dump, uint32_t kind, size_t size);

/* Writes a whole record, and flushes. */
void hl_dump_put_load(FILE *dump, const char *name, const void *code, uint64_t size);
