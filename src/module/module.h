/* A Module is code at addresses: an ELF file, a JIT's code table, or what a recording kept of either.
 *
 * Addresses are the module's own, as its symbols have them. All that a module hands out lives as long
 * as it does. One thread may unwind through a module while one other thread asks it for all the rest. */
#pragma once

#include "base/context.h"
#include "module/body.h"
#include "module/name_parts.h"
#include "module/names.h"
#include "module/source.h"
#include "unwind/cfi.h"

/* How much of a constant is kept. */
#define HL_PLACE_BYTES 80

/* These values are stored in recordings. */
typedef enum {
    HL_PLACE_CODE,
    HL_PLACE_VARIABLE,
    HL_PLACE_CONSTANT, /* `bytes` is what stands there, up to its end if that is known */
    HL_PLACE_SLOT,     /* a GOT entry that holds the address of `name` */
    HL_PLACE_TEXT_REF, /* a pointer to the string in `bytes` */
} HlPlaceKind;

/* What an operand's address means. */
typedef struct {
    HlPlaceKind kind;
    const char *name; /* may be NULL */
    guint64 offset;   /* from the start of `name` */
    HlCursor bytes;
    guint64 target; /* the address in a slot, if the module knows it and it is its own; else 0 */
} HlPlace;

/* What the bytes from some address up to `end` are. */
typedef struct {
    const HlArch *arch;
    gboolean is_data;
    guint64 end;
} HlCodeKind;

/* An exception that passes through a call in `calls` goes on at `landing_pad`. */
typedef struct {
    HlRange calls;
    guint64 landing_pad;
} HlHandledRange;

/* Those from `load_spans` on may be NULL. */
typedef struct {
    HlBody *(*body_at)(HlModule *module, guint64 address);
    /* Appends at least every body in which some function's name has `word`; all, if that is NULL. */
    void (*bodies)(HlModule *module, const HlWord *word, GPtrArray *bodies);
    /* A failed cursor if any of the range is missing. */
    HlCursor (*bytes)(HlModule *module, HlRange range);
    gboolean (*describe)(HlModule *module, guint64 address, HlPlace *place);
    void (*clear)(HlModule *module);
    void (*load_spans)(HlModule *module, HlBody *body);
    HlSource *(*read_source)(HlModule *module, const char *path);
    /* Why functions or lines are missing, and the fix; NULL if none are. */
    const char *(*debug_advice)(HlModule *module);
    /* Why bytes may be missing, and the fix. */
    const char *(*code_advice)(HlModule *module);
    gboolean (*unwind_row)(HlModule *module, guint64 address, HlUnwindRow *row);
    gboolean (*address_of_offset)(HlModule *module, guint64 file_offset, guint64 *address);
    /* Where a module mixes instruction sets, or code and data. */
    HlCodeKind (*code_kind)(HlModule *module, guint64 address);
    /* Corrects what an instruction refers to, in code that is not linked yet. */
    void (*link)(HlModule *module, HlRange instruction, HlMeaning *meaning);
    /* Spans that need have no lines, where those are costly. The caller unrefs them. */
    GArray *(*scope_spans)(HlModule *module, HlBody *body);
    /* Whether an executable's `main` covers `address`. For the thread that unwinds. */
    gboolean (*is_in_main)(HlModule *module, guint64 address);
    /* Appends the HlHandledRange of the code at `address`. FALSE if its exception table cannot be read. */
    gboolean (*handled_ranges)(HlModule *module, guint64 address, GArray *ranges);
    /* The address in the module to which the word at `address` points once it is loaded, or 0. */
    guint64 (*pointer_at)(HlModule *module, guint64 address);
    /* FALSE if it is known, without making the body at `address`, that no functions were merged in it. */
    gboolean (*may_be_merged)(HlModule *module, guint64 address);
} HlModuleOps;

/* Each kind of module puts this first in a struct of its own. */
struct HlModule {
    const HlModuleOps *ops;
    const HlContext *context;
    char *path;
    const char *name; /* the last part of `path` */
    const char
        *root; /* of a process in a container: a path to the folder that its paths start from; else NULL */
    char *build_id;     /* hex, or NULL */
    const HlArch *arch; /* NULL if unknown */
    gboolean is_executable;
    gboolean has_fixed_addresses;
    GStringChunk *strings;
    GPtrArray *functions;
    GPtrArray *bodies;
    GHashTable *sources;
};

/* For the kinds of module: a zeroed struct of `size` bytes, and things that it will own. */
gpointer hl_module_alloc(gsize size, const HlModuleOps *ops, const char *path, const HlContext *context);
HlFunction *hl_module_new_function(HlModule *module);
HlBody *hl_module_new_body(HlModule *module);

/* Operations for a kind of module that has no such thing. */
HlBody *hl_module_no_body(HlModule *module, guint64 address);
HlCursor hl_module_no_bytes(HlModule *module, HlRange range);
gboolean hl_module_no_place(HlModule *module, guint64 address, HlPlace *place);
void hl_module_plain_spans(HlModule *module, HlBody *body);

/* A source file at a path as the module's process sees it, or else as we do; NULL if there is none. */
HlSource *hl_module_read_file(const HlModule *module, const char *path);

/* A module of which only the name is known. */
HlModule *hl_module_new_opaque(const char *path, const char *advice, const HlContext *context);

HlModule *hl_module_ref(HlModule *module);
void hl_module_unref(HlModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlModule, hl_module_unref)

/* Replaces `frames` with the inline chain at `address`, innermost first: at least one frame, named
 * after the module if need be. Gives the body, or NULL. */
HlBody *hl_module_frames(HlModule *module, guint64 address, GArray *frames);

/* NULL if the file cannot be had. */
HlSource *hl_module_source(HlModule *module, const char *path);

const char *hl_module_debug_advice(HlModule *module);
