/* Which functions the user wants traced. */
#pragma once

#include "module/find.h"

typedef struct {
    GStrv functions; /* patterns; NULL for the user's own functions */
    gboolean is_all; /* every function that has a name, the libraries' too */
    gboolean is_rebuilt;
} HlTraceOptions;

typedef struct HlChoice HlChoice;

HlChoice *hl_choice_new(const HlTraceOptions *options);
void hl_choice_free(HlChoice *choice);

/* Whether functions were named. Those are timed however short they are. */
gboolean hl_choice_is_by_name(const HlChoice *choice);

/* Decides what each pattern means, from the modules that the program starts with. The executable is the
 * first. Where a pattern matches a function well, it no longer matches others less well. */
void hl_choice_settle(HlChoice *choice, GPtrArray *modules);

/* The chosen functions of `module`, as arrays of HlMatch. `is_subject` says that it is the program that the
 * user named. */
GPtrArray *hl_choice_select(HlChoice *choice, HlModule *module, gboolean is_subject);

/* Fails if a pattern has matched nothing so far. Suggests names from `module`, which may be NULL. */
gboolean hl_choice_check(const HlChoice *choice, HlModule *module, GError **error);
