/* The modules that a traced program loads, and what the numbers in their probes stand for.
 *
 * A file is planned once, however many processes load it. All planning of a module is done before it is added
 * to the profile, because from then on it belongs to the thread that writes the recording. */
#pragma once

#include "record/agent/modules.h"
#include "record/agent/protocol.h"
#include "record/trace/choice.h"
#include "record/trace/durations.h"

/* A function that was chosen. */
typedef struct {
    const HlFunction *function;
    gboolean has_probes;
    const char *refusal;    /* why some copy of it has none; or NULL */
    guint flags;            /* HlCallsFlags */
    guint32 location;       /* in the profile, once it was called; else HL_NO_ID */
    HlDurations *durations; /* once a call of it was timed; else NULL */
} HlChosenFunction;

typedef struct {
    HlModule *module;
    guint32 id;         /* in the catalog, from 1 */
    guint32 profile_id; /* or HL_NO_ID */
    GPtrArray *matches; /* from hl_choice_select */
    GHashTable *chosen; /* HlChosenFunction by HlFunction, for those that have no file to tell them apart */
    gboolean is_planned;
    HlSharedPlan plan;
    guint32 first_site; /* its sites follow one another */
    guint32 end_site;
} HlCatalogModule;

/* A copy of a function, as hits name it. */
typedef struct {
    HlChosenFunction *chosen; /* NULL for a physical function that only holds chosen ones */
    HlCatalogModule *module;
    HlCopy copy;
    guint32 end_scope;        /* see hl_copy_end */
    gboolean is_continuation; /* a part that the compiler split off, so entering it is no new call */
    guint32 location;         /* in the profile, once it was called; else HL_NO_ID */
} HlSite;

typedef struct {
    const HlContext *context;
    HlChoice *choice;
    GPtrArray *modules;   /* HlCatalogModule, by id less 1 */
    GHashTable *by_file;  /* the same, by device, inode and time of change */
    GPtrArray *sites;     /* HlSite; site 0 is NULL */
    GPtrArray *functions; /* HlChosenFunction */
    GHashTable *chosen;   /* those of them that have a file, by HlFunction */
    GHashTable *tail_caller_names;
    GStringChunk *strings;
} HlCatalog;

HlCatalog *hl_catalog_new(const HlTraceOptions *options, const HlContext *context);
void hl_catalog_free(HlCatalog *catalog);

/* The module in the file `fd`, which is opened unless it is known. */
HlCatalogModule *hl_catalog_open(HlCatalog *catalog, int fd, GError **error);

/* Finds the module's chosen functions, unless that was done. Best before any module is planned that calls it.
 */
void hl_catalog_select(HlCatalog *catalog, HlCatalogModule *module, gboolean is_subject);

/* NULL unless `function` was chosen. */
HlChosenFunction *hl_catalog_find(const HlCatalog *catalog, const HlCatalogModule *module,
                                  const HlFunction *function);

/* NULL for an id or a site that was not given out. */
static inline HlCatalogModule *hl_catalog_module(const HlCatalog *catalog, guint32 id)
{
    return id - 1 < catalog->modules->len ? catalog->modules->pdata[id - 1] : NULL;
}

static inline HlSite *hl_catalog_site(const HlCatalog *catalog, guint32 site)
{
    return site < catalog->sites->len ? catalog->sites->pdata[site] : NULL;
}

/* Adds to `trace` the functions that were called, and those that lack probes. */
void hl_catalog_report(const HlCatalog *catalog, HlTrace *trace);

/* planning.c: makes the module's plan, unless that was done. See HlModuleQuestion for `loader_hook`. */
void hl_catalog_plan(HlCatalog *catalog, HlCatalogModule *module, guint64 loader_hook);

/* Notes that a process could not place the module's probes. */
void hl_catalog_refuse(HlCatalog *catalog, const HlCatalogModule *module, const char *reason);
