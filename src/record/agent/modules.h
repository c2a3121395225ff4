/* The modules that agents send to get their probes, and the plans that go back. */
#pragma once

#include "module/module.h"

/* Text that is the same only for the same version of the same file. */
char *hl_sent_module_key(int fd, GError **error);

HlModule *hl_sent_module_open(int fd, const HlContext *context, GError **error);

/* A plan of probes in a memory file. */
typedef struct {
    int fd; /* -1 if there is no plan, or if it could not be stored */
    guint64 size;
} HlSharedPlan;

#define HL_NO_PLAN ((HlSharedPlan){.fd = -1})

/* Takes `plan`, which may be NULL. */
HlSharedPlan hl_shared_plan_new(GBytes *plan);
void hl_shared_plan_clear(HlSharedPlan *plan);
