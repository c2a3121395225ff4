/* The loops' bytes go through llvm-mc, as llvm-mca reads only text and only LLVM's own spelling is sure to
 * suit it. Each tool runs once for all loops.
 *
 * Two bounds follow from what an iteration uses: the cycles for which it occupies its busiest port, and the
 * cycles that the front end needs to issue it. If the simulation takes clearly longer than both, then
 * instructions were waiting for each other's results. */
#include "explain/model.h"

#include "base/spawn.h"
#include "base/units.h"
#include "target/members.h"

#define MOST_LOOPS 12
#define ITERATIONS 300
#define CLEARLY 1.15
#define TIMEOUT (10 * HL_NS_PER_SECOND)
#define NEWEST_LLVM 40
#define OLDEST_LLVM 13 /* whose llvm-mca writes JSON */
#define TRIPLE "x86_64-unknown-linux-gnu"

/* No iteration holds this instruction, as it traps. */
#define SEPARATOR_BYTES "0x0f 0x0b\n"
#define SEPARATOR_TEXT "\tud2\n"

const char *hl_limit_name(HlLimit limit)
{
    static const char *const names[] = {NULL, "dependency-chain", "port", "front-end"};
    return names[limit];
}

/* The newest knows the most processors. */
static char *find_llvm_mca(const HlContext *context)
{
    const char *named = hl_settings_get(context->settings, "explain.llvm_mca");
    if (*named)
        return g_find_program_in_path(named);
    for (guint version = NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
        g_autofree char *name = g_strdup_printf("llvm-mca-%u", version);
        char *path = g_find_program_in_path(name);
        if (path)
            return path;
    }
    return g_find_program_in_path("llvm-mca");
}

static char *llvm_mc_beside(const char *llvm_mca)
{
    GString *path = g_string_new(llvm_mca);
    const char *name = g_strrstr(path->str, "llvm-mca");
    if (name)
        g_string_erase(path, name + strlen("llvm-mc") - path->str, 1);
    else
        g_string_assign(path, "llvm-mc");
    return g_string_free(path, FALSE);
}

static HlSpawned *run_tool(const char *const *argv, const GString *input, const HlContext *context,
                           GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(input->str, input->len);
    return hl_spawn_checked(&(HlSpawn){argv, .input = bytes, .timeout = TIMEOUT}, context->sink, error);
}

/* The loops as assembly, each a region of its own. */
static GString *write_regions(GPtrArray *loops, const char *llvm_mca, const HlContext *context,
                              GError **error)
{
    g_autoptr(GString) hex = g_string_new(NULL);
    for (guint i = 0; i < loops->len; i++) {
        gsize size;
        const guint8 *bytes = g_bytes_get_data(((HlExplainedLoop *)loops->pdata[i])->iteration, &size);
        g_string_append(hex, i > 0 ? SEPARATOR_BYTES : "");
        for (gsize at = 0; at < size; at++)
            g_string_append_printf(hex, "0x%02x ", bytes[at]);
    }
    g_autofree char *llvm_mc = llvm_mc_beside(llvm_mca);
    const char *const argv[] = {llvm_mc, "--disassemble", "-triple=" TRIPLE, NULL};
    g_autoptr(HlSpawned) listed = run_tool(argv, hex, context, error);
    if (!listed)
        return NULL;
    if (listed->err->len > 0) {
        hl_fail(error, HL_ERROR_FAILED, "%s does not know all of these instructions", llvm_mc);
        return NULL;
    }
    GString *regions = g_string_new("# LLVM-MCA-BEGIN\n");
    g_string_append_printf(regions, "%s# LLVM-MCA-END\n", listed->out->str);
    g_string_replace(regions, SEPARATOR_TEXT, "# LLVM-MCA-END\n# LLVM-MCA-BEGIN\n", 0);
    return regions;
}

static double number_in(json_object *object, const char *key)
{
    return json_object_get_double(json_object_object_get(object, key));
}

/* A row of the table of resource pressure: how many cycles of an iteration an instruction occupies a port. */
typedef struct {
    const char *instruction; /* empty in the row of a port's total */
    gsize port;
    double cycles;
} Pressure;

static GArray *read_pressures(json_object *region)
{
    GArray *pressures = hl_array_new(Pressure);
    json_object *view = json_object_object_get(region, "ResourcePressureView");
    json_object *row;
    for (gsize i = 0; (row = hl_member_at(view, "ResourcePressureInfo", i)); i++) {
        gsize index = (gsize)number_in(row, "InstructionIndex");
        hl_push(pressures, Pressure, hl_text_of(hl_member_at(region, "Instructions", index)),
                (gsize)number_in(row, "ResourceIndex"), number_in(row, "ResourceUsage"));
    }
    return pressures;
}

static gboolean is_total(const Pressure *pressure)
{
    return *pressure->instruction == '\0';
}

static Pressure busiest_port(GArray *pressures)
{
    Pressure busiest = {""};
    for (guint i = 0; i < pressures->len; i++) {
        const Pressure *pressure = hl_at(pressures, Pressure, i);
        if (is_total(pressure) && pressure->cycles > busiest.cycles)
            busiest = *pressure;
    }
    return busiest;
}

/* Ports that can do the same work share it evenly, and are then the bottleneck together. */
static const char *describe_ports(HlExplanation *explanation, GArray *pressures, json_object *target)
{
    Pressure busiest = busiest_port(pressures);
    Pressure user = {""};
    guint as_busy = 0;
    for (guint i = 0; i < pressures->len; i++) {
        const Pressure *pressure = hl_at(pressures, Pressure, i);
        if (is_total(pressure))
            as_busy += CLEARLY * pressure->cycles > busiest.cycles;
        else if (pressure->port == busiest.port && pressure->cycles > user.cycles)
            user = *pressure;
    }
    const char *name = hl_text_of(hl_member_at(target, "Resources", busiest.port));
    g_autofree char *port = g_strndup(name, strcspn(name, "."));
    g_autofree char *mnemonic = g_strndup(user.instruction, strcspn(user.instruction, "\t "));
    if (as_busy > 1)
        return hl_explanation_text(explanation, "%u equally busy execution ports, such as %s", as_busy, port);
    return hl_explanation_text(explanation, "one execution port (%s), which %s keeps busy", port, mnemonic);
}

static HlPrediction read_region(HlExplanation *explanation, json_object *region, json_object *target)
{
    json_object *summary = json_object_object_get(region, "SummaryView");
    double width = number_in(summary, "DispatchWidth");
    if (width <= 0 || !hl_member_at(region, "Instructions", 0))
        return (HlPrediction){0};
    double cycles = number_in(summary, "TotalCycles") / ITERATIONS;
    double front_end = number_in(summary, "TotaluOps") / ITERATIONS / width;
    g_autoptr(GArray) pressures = read_pressures(region);
    Pressure busiest = busiest_port(pressures);
    if (cycles > CLEARLY * MAX(front_end, busiest.cycles))
        return (HlPrediction){HL_LIMIT_CHAIN, cycles, "a dependency chain"};
    if (busiest.cycles > front_end)
        return (HlPrediction){HL_LIMIT_PORT, cycles, describe_ports(explanation, pressures, target)};
    return (HlPrediction){HL_LIMIT_FRONT_END, cycles, "the front end, which issues the instructions"};
}

static gboolean predict(HlExplanation *explanation, GPtrArray *loops, const char *llvm_mca,
                        const HlContext *context, GError **error)
{
    g_autoptr(GString) regions = write_regions(loops, llvm_mca, context, error);
    const char *const argv[] = {llvm_mca,
                                "-mtriple=" TRIPLE,
                                "-mcpu=native",
                                "-iterations=" G_STRINGIFY(ITERATIONS),
                                "-output-asm-variant=1",
                                "-json",
                                NULL};
    g_autoptr(HlSpawned) simulated = regions ? run_tool(argv, regions, context, error) : NULL;
    if (!simulated)
        return FALSE;
    g_autoptr(HlDocument) report = json_tokener_parse(simulated->out->str);
    if (!hl_member_at(report, "CodeRegions", loops->len - 1) ||
        hl_member_at(report, "CodeRegions", loops->len))
        return hl_fail(error, HL_ERROR_FAILED, "the report of %s does not have one part for each loop",
                       llvm_mca);
    json_object *target = json_object_object_get(report, "TargetInfo");
    const char *cpu = hl_member_text(target, "CPUName");
    if (strcmp(cpu, "generic") == 0)
        hl_explanation_note(
            explanation,
            "%s does not know this processor, so it models a generic one. A newer LLVM may know it.",
            llvm_mca);
    explanation->model_cpu = hl_intern(explanation->strings, cpu);
    for (guint i = 0; i < loops->len; i++)
        ((HlExplainedLoop *)loops->pdata[i])->prediction =
            read_region(explanation, hl_member_at(report, "CodeRegions", i), target);
    return TRUE;
}

void hl_explanation_add_model(HlExplanation *explanation, const HlContext *context)
{
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    for (guint i = 0; i < explanation->loops->len; i++) {
        HlExplainedLoop *loop = hl_at(explanation->loops, HlExplainedLoop, i);
        if (!loop->iteration || (loop->is_remainder && explanation->total == 0))
            continue;
        if (loops->len < MOST_LOOPS)
            g_ptr_array_add(loops, loop);
        else
            loop->prediction.text = "only the first " G_STRINGIFY(MOST_LOOPS) " loops are modelled";
    }
    if (loops->len == 0)
        return;
    g_autofree char *llvm_mca = find_llvm_mca(context);
    g_autoptr(GError) error = NULL;
    if (!llvm_mca)
        hl_explanation_note(explanation,
                            "llvm-mca was not found, so the loops' cycles and bottlenecks are missing. "
                            "Install the package llvm.");
    else if (!predict(explanation, loops, llvm_mca, context, &error))
        hl_explanation_note(explanation, "The loops' cycles and bottlenecks are missing: %.*s.",
                            (int)strcspn(error->message, "\n"), error->message);
}
