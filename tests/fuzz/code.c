/* What describes code: a JIT's log, call-frame tables, an ELF file's debug info, and its jump tables. */
#include "flow/regions.h"
#include "fuzz.h"
#include "module/elf/private.h"
#include "module/jit/jit.h"
#include "ui/text/listing.h"
#include "unwind/walk.h"

#include <unistd.h>

#define MOST_ITEMS 16
#define LONGEST_LISTED 4096
#define COLUMNS 100

/* The seeds' code lies here. */
#define JIT_ADDRESS 0x10000
#define JIT_STRIDE 0x20

static void list(HlBody *body)
{
    if (!body || hl_copy_size((HlCopy){body, 0}) > LONGEST_LISTED)
        return;
    g_autoptr(HlDisassembler) disassembler =
        hl_disassembler_new(body->module->context, HL_SYNTAX_INTEL, NULL);
    g_autoptr(HlLister) lister = hl_lister_new(disassembler, HL_ORIGIN_OWN, NULL);
    g_autoptr(HlPage) page = hl_page_new(FALSE, COLUMNS);
    for (guint32 scope = 0; scope < MIN(body->scopes->len, 2); scope++) {
        g_autoptr(HlListing) listing = hl_listing_new(lister, (HlCopy){body, scope}, NULL, NULL);
        if (listing)
            hl_text_listing(page, listing, &(HlListingStyle){0});
    }
}

static void use_address(HlModule *module, guint64 address)
{
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    HlUnwindRow row;
    module->ops->unwind_row(module, address, &row);
    list(hl_module_frames(module, address, frames));
}

void fuzz_jit_log(GBytes *input, const HlContext *context)
{
    gsize size;
    const char *bytes = g_bytes_get_data(input, &size);
    g_autofree char *path = fuzz_write_file(fuzz_cursor(input), "");
    g_autoptr(HlJit) jit = hl_jit_new(0, "fuzz", hl_arch_host(), context);
    hl_jit_follow(jit, path, size > 0 && g_ascii_isdigit(bytes[0]) ? HL_JIT_PERF_MAP : HL_JIT_DUMP, 0);
    unlink(path);
    for (guint64 time = 0; time < 3; time++) {
        hl_jit_advance(jit, time);
        for (guint64 i = 0; i < MOST_ITEMS; i++) {
            HlModule *module = hl_jit_locate(jit, JIT_ADDRESS + i * JIT_STRIDE);
            if (module)
                use_address(module, JIT_ADDRESS + i * JIT_STRIDE);
        }
    }
}

static void step(const HlCfi *table, guint64 address)
{
    HlUnwindRow row;
    if (!hl_cfi_find_row(table, address, &row))
        return;
    HlWalk walk = {table->registers, .stack = table->frames};
    for (guint8 reg = 0; reg < HL_MAX_REGISTERS; reg++)
        hl_walk_set(&walk, reg, (guint64)reg * 8);
    hl_walk_step(&walk, &row);
}

/* The input is three words: the size of .eh_frame_hdr, its address, and flags; then that, and the frames. */
void fuzz_call_frames(GBytes *input, const HlContext *context)
{
    HlCursor rest = fuzz_cursor(input);
    guint32 header_size = hl_cursor_u32(&rest);
    HlCfi table = {.header_address = hl_cursor_u32(&rest)};
    guint32 flags = hl_cursor_u32(&rest);
    table.is_debug_frame = flags & 1;
    table.registers = hl_arch_by_name(flags & 2 ? "aarch64" : "x86_64")->registers;
    HlCursor header = hl_cursor_slice(&rest, header_size);
    table.frames = hl_cursor_slice(&rest, hl_cursor_left(&rest));
    if (hl_cfi_read_header(header, table.header_address, &table.frames_address))
        table.header = header;
    g_autoptr(GArray) index = hl_array_new(HlCfiEntry);
    HlCfiEntry entry;
    for (uint64_t offset = 0; hl_cfi_next_entry(&table, &offset, &entry);)
        g_array_append_val(index, entry);
    g_array_sort(index, hl_compare_keys);
    table.index = (const HlCfiEntry *)(gpointer)index->data;
    table.index_length = index->len;
    for (guint i = 0; i < MIN(index->len, 4 * MOST_ITEMS); i++) {
        entry = table.index[i];
        step(&table, entry.start);
        step(&table, entry.start + (entry.end - entry.start) / 2);
        step(&table, entry.end - 1);
    }
}

/* Takes `module`, which may be NULL. */
static void use_bodies(HlModule *module, void (*use)(HlBody *body))
{
    if (!module)
        return;
    hl_module_debug_advice(module);
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    module->ops->bodies(module, NULL, bodies);
    for (guint i = 0; i < MIN(bodies->len, MOST_ITEMS); i++)
        use(bodies->pdata[i]);
    /* A search reads the DIEs in its own way. */
    module->ops->bodies(module, &(HlWord){"f"}, bodies);
    hl_module_unref(module);
}

static HlModule *open_elf(GBytes *bytes, const char *path, const HlContext *context)
{
    return hl_elf_module_new(hl_elf_file_new(bytes, path, NULL), path, context);
}

static void load_spans(HlBody *body)
{
    hl_body_spans(body);
}

static void list_entry(HlBody *body)
{
    load_spans(body);
    use_address(body->module, hl_body_entry(body));
}

void fuzz_debug_info(GBytes *input, const HlContext *context)
{
    use_bodies(open_elf(input, "input", context), list_entry);
}

/* The input is the size of a program in one word, the program, and its .dwp package. */
void fuzz_package(GBytes *input, const HlContext *context)
{
    HlCursor rest = fuzz_cursor(input);
    HlCursor program = hl_cursor_slice(&rest, hl_cursor_u32(&rest));
    if (rest.failed)
        return;
    g_autofree char *package = fuzz_write_file(hl_cursor_slice(&rest, hl_cursor_left(&rest)), ".dwp");
    g_autofree char *path = g_strndup(package, strlen(package) - strlen(".dwp"));
    g_autoptr(GBytes) bytes = g_bytes_new(program.bytes, program.size);
    use_bodies(open_elf(bytes, path, context), load_spans);
    unlink(package);
}

static void find_control_flow(HlBody *body)
{
    if (hl_copy_size((HlCopy){body, 0}) > LONGEST_LISTED)
        return;
    g_autoptr(HlDisassembler) disassembler = hl_disassembler_new(body->module->context, HL_SYNTAX_FLOW, NULL);
    g_auto(HlCallees) callees;
    hl_callees_init(&callees, body->module, disassembler);
    g_autoptr(HlControlFlow) flow = hl_control_flow_new(body, &callees, NULL);
    if (!flow || flow->unknown)
        return;
    g_autofree guint8 *is_wanted = memset(g_malloc(body->scopes->len), TRUE, body->scopes->len);
    hl_regions_free(hl_regions_new(flow, is_wanted));
}

/* The input is an ELF file. */
void fuzz_jump_tables(GBytes *input, const HlContext *context)
{
    use_bodies(open_elf(input, "input", context), find_control_flow);
}
