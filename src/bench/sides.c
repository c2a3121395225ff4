/* Before the races: makes sure that each side runs its own code, and that both give the same answer. */
#include "base/files.h"
#include "bench/loads.h"
#include "bench/private.h"
#include "bench/warnings.h"

/* The old build's candidate in a race, or the new one's. NULL if the old build lacks that benchmark. */
static HlCandidate *candidate_of(const HlBench *bench, guint race, HlSide side)
{
    GArray *candidates = hl_at(bench->races, HlRace, race)->candidates;
    if (side == HL_NEW)
        return hl_last(candidates, HlCandidate);
    return candidates->len > 1 ? hl_at(candidates, HlCandidate, 0) : NULL;
}

/* Takes the old build out of its races. With `uses_numbers`, what is stored of it stands in. */
static void withdraw_old_build(HlBench *bench, HlBenchBuild *build, gboolean uses_numbers)
{
    for (guint i = build->first_race; i < build->end_race; i++) {
        const HlCandidate *old = candidate_of(bench, i, HL_OLD);
        if (!old)
            continue;
        HlRace *race = hl_at(bench->races, HlRace, i);
        if (uses_numbers && hl_baseline_fill_result(build->baseline, old->result, bench->measurement->clock))
            race->stored = old->result;
        else
            g_ptr_array_remove(bench->measurement->results, old->result);
        g_array_remove_index(race->candidates, 0);
    }
    g_clear_pointer(&build->baseline->program, hl_program_free);
}

static gboolean find_loads(HlBench *bench, HlBenchBuild *build, HlSide side, gboolean *has_failed,
                           GError **error)
{
    const HlBaseline *baseline = build->baseline;
    for (guint race = build->first_race; race < build->end_race; race++) {
        if (!candidate_of(bench, race, side))
            continue;
        HlCandidate probed = *candidate_of(bench, race, side);
        g_autoptr(HlProgram) program = probed.program = hl_program_with(probed.program, NULL);
        if (side == HL_OLD &&
            !hl_program_redirect_loads(program, baseline->new_root, baseline->old_root, error))
            return FALSE;
        if (!hl_candidate_find_loads(&probed, bench->interrupts, build->loads[side], has_failed, error))
            return FALSE;
    }
    return TRUE;
}

/* The whole time of a program that runs a harness, as a script may, is that harness's choice. */
static void check_for_inner_harness(HlBench *bench, const HlBenchBuild *build)
{
    if (bench->request->runner || candidate_of(bench, build->first_race, HL_NEW)->runner->list)
        return;
    GHashTableIter files;
    g_hash_table_iter_init(&files, build->loads[HL_NEW]);
    for (gpointer path; g_hash_table_iter_next(&files, NULL, &path);) {
        const char *harness = hl_is_same_file(path, build->program->path) ? NULL : hl_harness_in_file(path);
        if (harness)
            hl_bench_note_blind_spot(bench, "unknown-harness",
                                     "`%s` is timed as a whole, but runs %s benchmarks in %s\nname that "
                                     "program itself, or accept the whole time with --runner command",
                                     build->program->command, harness, hl_path_short(path));
    }
}

/* A file that the old side has mapped, but that is not the old build's; or NULL. */
static const char *find_new_code(const HlBenchBuild *build)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, build->loads[HL_OLD]);
    for (gpointer path; g_hash_table_iter_next(&files, NULL, &path);)
        if (hl_baseline_lacks_file(build->baseline, path))
            return path;
    return NULL;
}

/* Whether the old build may have asked for one of today's files when it got the one at `path`. It cannot have
 * if today's build has no such folder, as when each commit of a project has a build folder of its own. */
static gboolean may_replace_new_file(const HlBaseline *baseline, const char *path)
{
    if (!hl_path_is_under(path, baseline->old_root))
        return TRUE;
    g_autofree char *today = g_strconcat(baseline->new_root, path + strlen(baseline->old_root), NULL);
    g_autofree char *folder = g_path_get_dirname(today);
    return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

static gboolean was_redirected(const HlBenchBuild *build)
{
    const char *root = build->baseline->old_root;
    g_autofree char *executable = realpath(build->baseline->program->path, NULL);
    GHashTableIter files;
    g_hash_table_iter_init(&files, build->loads[HL_OLD]);
    for (gpointer asked, mapped; g_hash_table_iter_next(&files, &asked, &mapped);) {
        gboolean is_old_library = hl_path_is_under(mapped, root) && g_strcmp0(mapped, executable) != 0;
        if (is_old_library && may_replace_new_file(build->baseline, asked))
            return TRUE;
    }
    return FALSE;
}

/* Both sides get the audit library, so that its cost is no difference between them. */
static gboolean redirect_races(const HlBench *bench, const HlBenchBuild *build, GError **error)
{
    const HlBaseline *baseline = build->baseline;
    for (guint race = build->first_race; race < build->end_race; race++) {
        HlCandidate *old = candidate_of(bench, race, HL_OLD);
        HlCandidate *new = candidate_of(bench, race, HL_NEW);
        if (old && !(hl_program_redirect_loads(old->program, baseline->new_root, baseline->old_root, error) &&
                     hl_program_redirect_loads(new->program, baseline->old_root, baseline->old_root, error)))
            return FALSE;
    }
    return TRUE;
}

/* `*has_failed` is set if a run of either side failed. */
static gboolean separate_code(HlBench *bench, HlBenchBuild *build, gboolean *has_failed, GError **error)
{
    /* Each build of C# loads its assemblies from a folder of its own. */
    if (build->program->assembly)
        return TRUE;
    gboolean keeps_build = build->store && hl_baseline_store_has_build(build->store);
    if (!keeps_build && !hl_build_is_raced(build) && !hl_bench_has_gate(bench))
        return TRUE;
    if (!find_loads(bench, build, HL_NEW, has_failed, error))
        return FALSE;
    check_for_inner_harness(bench, build);
    if (keeps_build && !hl_baseline_store_add_files(build->store, build->loads[HL_NEW], error))
        return FALSE;
    if (!hl_build_is_raced(build))
        return TRUE;
    if (!find_loads(bench, build, HL_OLD, has_failed, error))
        return FALSE;
    const char *new_code = find_new_code(build);
    if (!new_code)
        return !was_redirected(build) || redirect_races(bench, build, error);
    hl_bench_note_blind_spot(
        bench, "not-raced",
        "the old build of `%s` ran the current %s, so it cannot be timed against the new build\n"
        "benchmark that file itself, or have the program look for it beside its own executable",
        build->program->command, hl_path_short(new_code));
    withdraw_old_build(bench, build, TRUE);
    return TRUE;
}

static gboolean compare_output(HlBench *bench, HlBenchBuild *build, GError **error)
{
    HlSink *sink = bench->context->sink;
    HlCandidate *new = candidate_of(bench, build->first_race, HL_NEW);
    if (!hl_build_is_raced(build) || new->runner->list)
        return TRUE;
    /* A baseline that nobody asked for must not stand in the way: it may not know today's arguments. */
    gboolean needs_baseline = bench->request->baseline || bench->request->against || hl_bench_has_gate(bench);
    HlCandidate *old = candidate_of(bench, build->first_race, HL_OLD);
    old->interrupts = new->interrupts = bench->interrupts;
    g_autoptr(GError) cause = NULL;
    if (hl_warn_of_other_output(old, new, sink, needs_baseline ? error : &cause, error))
        return TRUE;
    if (!cause || hl_is_interrupted(bench->interrupts))
        return FALSE;
    hl_warn(sink, "no-baseline", "%s\nso the new one is timed alone", cause->message);
    withdraw_old_build(bench, build, FALSE);
    return TRUE;
}

gboolean hl_bench_check_sides(HlBench *bench, GError **error)
{
    for (guint i = 0; i < bench->builds->len; i++) {
        HlBenchBuild *build = hl_at(bench->builds, HlBenchBuild, i);
        gboolean has_failed = FALSE;
        if (build->end_race == build->first_race)
            continue;
        if (!separate_code(bench, build, &has_failed, error) || !compare_output(bench, build, error))
            return FALSE;
        if (has_failed && hl_build_is_raced(build) && hl_bench_has_gate(bench))
            hl_bench_note_blind_spot(bench, "loads-unseen",
                                     "`%s` failed in the run that checks which files it loads",
                                     build->program->command);
    }
    return TRUE;
}
