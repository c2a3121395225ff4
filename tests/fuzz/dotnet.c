/* What .NET leaves: a trace of events, an assembly, or a portable PDB. */
#include "fuzz.h"
#include "module/clr/methods.h"
#include "module/clr/names.h"
#include "module/clr/pdb.h"
#include "record/managed/allocations.h"
#include "record/managed/collections.h"

#include <unistd.h>

#define FIRST_METHOD 0x06000001
#define MOST_METHODS 16
#define METHOD_LOAD_EVENT 143
#define PID 1

/* All that read a process's events. */
typedef struct {
    HlClrMethods *methods;
    HlManagedAllocations *allocations;
    HlCollectionLog *collections;
} Readers;

/* Asks for the method of a MethodLoad event, as the reader of the jitdump would. */
static void find_method(HlClrMethods *methods, HlCursor payload)
{
    hl_cursor_skip(&payload, 16); /* the ids of the method and its module */
    guint64 start = hl_cursor_u64(&payload);
    hl_cursor_skip(&payload, 12);       /* its size, token and flags */
    g_free(hl_clr_take_text(&payload)); /* its type */
    g_autofree char *name = hl_clr_take_text(&payload);
    g_autofree char *spelled = g_strdup_printf("::%s(", name);
    hl_clr_methods_find(methods, start, spelled);
}

static void take_event(gpointer data, const HlClrEvent *event)
{
    const Readers *readers = data;
    hl_managed_allocations_take(readers->allocations, event);
    hl_collection_log_take(readers->collections, event);
    if (event->id == METHOD_LOAD_EVENT)
        find_method(readers->methods, event->payload);
}

static void read_events(GBytes *input)
{
    g_autofree char *path = fuzz_write_file(fuzz_cursor(input), "");
    g_autoptr(HlProfile) profile = hl_profile_new("heap");
    profile->heap = hl_heap_new();
    g_autoptr(HlMachine) machine = hl_machine_new(profile, NULL, NULL);
    hl_machine_exec(machine, PID, "dotnet");
    Readers readers = {hl_clr_methods_new(path), hl_managed_allocations_new(machine, PID),
                       hl_collection_log_new()};
    hl_clr_methods_read(readers.methods);
    g_autoptr(HlNettrace) trace = hl_nettrace_new(path, take_event, &readers);
    hl_nettrace_read(trace);
    hl_managed_allocations_report(readers.allocations, profile);
    hl_collection_log_report(readers.collections, TRUE, profile->heap);
    hl_collection_log_free(readers.collections);
    hl_managed_allocations_free(readers.allocations);
    hl_clr_methods_free(readers.methods);
    unlink(path);
}

void fuzz_dotnet(GBytes *input, const HlContext *context)
{
    gsize size;
    const char *bytes = g_bytes_get_data(input, &size);
    if (size == 0)
        return;
    if (bytes[0] == 'N')
        read_events(input);
    g_autofree char *text = g_strndup(bytes, size);
    HlManagedName name = hl_managed_name_parse(text);
    hl_managed_name_clear(&name);

    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(HlAssembly) assembly = hl_assembly_new(input, NULL);
    if (assembly)
        hl_assembly_list_types(assembly, types);
    HlMetadata pdb;
    gboolean is_pdb = hl_metadata_read(&pdb, hl_cursor(bytes, size));
    for (guint32 token = FIRST_METHOD; token < FIRST_METHOD + MOST_METHODS; token++) {
        if (assembly)
            g_array_unref(hl_assembly_sequence_points(assembly, token, strings));
        if (is_pdb)
            g_array_unref(hl_pdb_sequence_points(&pdb, token, strings));
    }
}
