/* Which of a workspace's targets the user means. */
#include "base/files.h"
#include "base/spelling.h"
#include "target/cargo/private.h"
#include "target/mentions.h"

const char *hl_cargo_kind_name(HlCargoKind kind)
{
    static const char *const names[HL_CARGO_KINDS] = {"bin", "lib", "bench", "example", "test"};
    return names[kind];
}

/* HL_CARGO_KINDS for a build script. A library goes by its crate types: rlib, cdylib, proc-macro. */
static HlCargoKind kind_of(json_object *target)
{
    for (HlCargoKind kind = 0; kind < HL_CARGO_KINDS; kind++)
        if (hl_member_has(target, "kind", hl_cargo_kind_name(kind)))
            return kind;
    return hl_member_has(target, "kind", "custom-build") ? HL_CARGO_KINDS : HL_CARGO_LIB;
}

static gboolean selects_targets(const HlBuildOptions *options)
{
    for (HlCargoKind kind = 0; kind < HL_CARGO_KINDS; kind++)
        if (options->named[kind] || options->every[kind])
            return TRUE;
    return FALSE;
}

static gboolean is_selected_package(const HlTarget *target, json_object *package)
{
    const HlCargo *cargo = target->state;
    const HlBuildOptions *options = &target->request.build;
    if (options->package)
        return hl_wildcard_matches(options->package, hl_member_text(package, "name"));
    return options->workspace || target->file ||
           !hl_member_at(cargo->metadata, "workspace_default_members", 0) ||
           hl_member_has(cargo->metadata, "workspace_default_members", hl_member_text(package, "id"));
}

static gboolean is_selected(const HlTarget *target, const HlCargoUnit *unit)
{
    const HlBuildOptions *options = &target->request.build;
    if (unit->kind == HL_CARGO_LIB && target->request.purpose != HL_PURPOSE_LIST)
        return FALSE;
    return !selects_targets(options) || options->every[unit->kind] ||
           g_strcmp0(options->named[unit->kind], unit->name) == 0;
}

/* Higher for a unit that is more surely the file's; 0 if the file is not its. */
static gsize closeness(const char *file, const HlCargoUnit *unit)
{
    const char *source = hl_member_text(unit->target, "src_path");
    g_autofree char *folder = g_path_get_dirname(source);
    if (strcmp(source, file) == 0)
        return G_MAXSIZE;
    return hl_path_is_under(file, folder) ? strlen(folder) : 0;
}

/* Of the selected units, only those of the highest rank are meant, and none of rank 0. */
static gsize rank(const HlTarget *target, const HlCargoUnit *unit)
{
    HlPurpose purpose = target->request.purpose;
    if (target->file)
        return closeness(target->file, unit);
    if (purpose == HL_PURPOSE_LIST || selects_targets(&target->request.build))
        return 1;
    if (unit->kind == HL_CARGO_BIN)
        return 3 + (strcmp(hl_member_text(unit->package, "default_run"), unit->name) == 0);
    if (unit->kind == HL_CARGO_BENCH && purpose == HL_PURPOSE_BENCH)
        return 5;
    return unit->kind == HL_CARGO_TEST ? 1 : 2;
}

static GArray *choose(const HlTarget *target)
{
    const HlCargo *cargo = target->state;
    GArray *chosen = hl_array_new(HlCargoUnit);
    gsize best = 1;
    HlCargoUnit unit = {0};
    for (gsize i = 0; (unit.package = hl_member_at(cargo->metadata, "packages", i)); i++) {
        for (gsize j = 0; (unit.target = hl_member_at(unit.package, "targets", j)); j++) {
            unit.kind = kind_of(unit.target);
            unit.name = hl_member_text(unit.target, "name");
            unit.spec = hl_member_text(unit.package, "name");
            if (unit.kind == HL_CARGO_KINDS || !is_selected_package(target, unit.package) ||
                !is_selected(target, &unit) || rank(target, &unit) < best)
                continue;
            if (rank(target, &unit) > best)
                g_array_set_size(chosen, 0);
            best = rank(target, &unit);
            g_array_append_val(chosen, unit);
        }
    }
    return chosen;
}

static HlUnit *add_unit(HlTarget *target, HlCargoUnit chosen)
{
    HlCargo *cargo = target->state;
    HlCargoUnit *detail = g_memdup2(&chosen, sizeof chosen);
    g_ptr_array_add(cargo->owned, detail);
    GString *label = g_string_new(NULL);
    if (chosen.spec && (!chosen.package || hl_member_at(cargo->metadata, "packages", 1)))
        g_string_printf(label, "-p %s ", chosen.spec);
    g_string_append_printf(label, "--%s", hl_cargo_kind_name(chosen.kind));
    if (chosen.kind != HL_CARGO_LIB)
        g_string_append_printf(label, " %s", chosen.name);
    HlUnit unit = {.label = g_string_free(label, FALSE),
                   .source = chosen.target ? g_strdup(hl_member_text(chosen.target, "src_path")) : NULL,
                   .is_library = chosen.kind == HL_CARGO_LIB,
                   .is_benchmark = chosen.kind == HL_CARGO_BENCH,
                   .detail = detail};
    g_auto(HlMention) mention = hl_unit_mention(&unit, unit.is_benchmark ? "Criterion" : NULL);
    unit.uses_criterion = mention.kind != HL_MENTION_NONE;
    g_array_append_val(target->units, unit);
    return hl_last(target->units, HlUnit);
}

/* A function of a dependency that the project never calls has code only in that dependency's own build. */
static void add_named_dependency(HlTarget *target, json_object *package)
{
    const char *function = target->request.function;
    json_object *dependency;
    for (gsize i = 0; function && (dependency = hl_member_at(package, "dependencies", i)); i++) {
        const char *name = hl_member_text(dependency, "name");
        g_autofree char *prefix = g_strdelimit(g_strconcat(name, "::", NULL), "-", '_');
        if (g_str_has_prefix(function + (*function == '<'), prefix) && !*hl_member_text(dependency, "kind") &&
            !json_object_get_boolean(json_object_object_get(dependency, "optional"))) {
            add_unit(target, (HlCargoUnit){HL_CARGO_LIB, .spec = name});
            return;
        }
    }
}

/* Cargo knows best how to say that there is no such target, and -p may name a dependency. */
static gboolean leave_to_cargo(HlTarget *target, GError **error)
{
    const HlBuildOptions *options = &target->request.build;
    gboolean lists = target->request.purpose == HL_PURPOSE_LIST;
    for (HlCargoKind kind = 0; kind < HL_CARGO_KINDS && !target->units->len; kind++)
        if (options->named[kind])
            add_unit(target, (HlCargoUnit){kind, options->named[kind], options->package});
    if (!target->units->len && lists && (options->package || options->every[HL_CARGO_LIB]))
        add_unit(target, (HlCargoUnit){HL_CARGO_LIB, .spec = options->package});
    return target->units->len > 0 ||
           hl_fail(
               error, HL_ERROR_FAILED, "%s has %s%s",
               options->package ? options->package : hl_path_base(target->root),
               lists ? "no such target" : "no such program to run",
               lists ? ""
                     : "\na library runs through an example, a benchmark or a test: --example NAME, --bench "
                       "NAME, --test NAME");
}

gboolean hl_cargo_select(HlTarget *target, GError **error)
{
    g_autoptr(GArray) chosen = choose(target);
    if (chosen->len == 0)
        return (!target->file || hl_build_options_name_cargo(&target->request.build)) &&
               leave_to_cargo(target, error);
    gboolean has_main_unit = FALSE;
    for (HlCargoKind kind = 0; kind < HL_CARGO_KINDS; kind++) {
        for (guint i = 0; i < chosen->len; i++) {
            const HlCargoUnit *unit = hl_at(chosen, HlCargoUnit, i);
            if (unit->kind != kind)
                continue;
            add_unit(target, *unit)->is_extra =
                kind > HL_CARGO_LIB && has_main_unit && !selects_targets(&target->request.build);
            has_main_unit |= kind <= HL_CARGO_LIB;
        }
    }
    add_named_dependency(target, hl_at(chosen, HlCargoUnit, 0)->package);
    return TRUE;
}
