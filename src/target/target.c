/* The table of kinds of target. */
#include "base/files.h"
#include "base/spawn.h"
#include "target/kind.h"

#include <fcntl.h>

#define DIGEST_LENGTH 16

/* The last one takes whatever is left. */
static const HlTargetKind *const kinds[] = {&hl_dotnet_target, &hl_cargo_target, &hl_native_target,
                                            &hl_source_target, &hl_file_target};

static void clear_unit(gpointer data)
{
    HlUnit *unit = data;
    g_free(unit->label);
    g_free(unit->source);
}

gboolean hl_build_options_name_cargo(const HlBuildOptions *options)
{
    for (guint kind = 0; kind < HL_CARGO_KINDS; kind++)
        if (options->named[kind] || options->every[kind])
            return TRUE;
    return options->package || options->workspace || (options->features && options->features->len) ||
           options->all_features || options->no_default_features || options->profile || options->release ||
           options->manifest_path || options->target_dir || (options->configs && options->configs->len);
}

gboolean hl_target_is_built(const char *name)
{
    HlTargetRequest request = {.name = name};
    for (guint i = 0; i + 1 < G_N_ELEMENTS(kinds); i++)
        if (kinds[i]->claims(&request))
            return TRUE;
    return FALSE;
}

gboolean hl_target_has_packages(const char *name)
{
    HlTargetRequest request = {.name = name};
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i]->has_packages && kinds[i]->claims(&request))
            return TRUE;
    return FALSE;
}

HlTarget *hl_target_open(const HlTargetRequest *request, const HlContext *context, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (guint i = 0; i < G_N_ELEMENTS(kinds) && !cause; i++) {
        if (!kinds[i]->claims(request))
            continue;
        if (request->build.runtime && !kinds[i]->variants) {
            hl_fail(&cause, HL_ERROR_USAGE,
                    "--runtime is for a .cs file, a .csproj or an assembly, which %s is not", request->name);
            break;
        }
        g_autoptr(HlTarget) target = g_new(HlTarget, 1);
        *target =
            (HlTarget){kinds[i], context, *request, hl_array_new(HlUnit), .remarks = g_string_new(NULL)};
        g_array_set_clear_func(target->units, clear_unit);
        if (kinds[i]->open(target, &cause))
            return g_steal_pointer(&target);
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

void hl_target_free(HlTarget *target)
{
    if (target->state && target->kind->free_state)
        target->kind->free_state(target->state);
    g_array_unref(target->units);
    g_free(target->file);
    g_free(target->root);
    g_string_free(target->remarks, TRUE);
    g_free(target);
}

HlProgram *hl_target_build(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error)
{
    return target->kind->build(target, unit, recipe, error);
}

GStrv hl_target_variants(HlTarget *target, GError **error)
{
    return target->kind->variants ? target->kind->variants(target, error) : g_new0(char *, 1);
}

void hl_target_warn_of_variant(const HlTarget *target, const char *variant, const GError *cause)
{
    g_autofree char *subject = g_strconcat(variant, " ", NULL);
    if (g_str_has_prefix(cause->message, subject))
        hl_warn(target->context->sink, "runtime-failed", "%s", cause->message);
    else
        hl_warn(target->context->sink, "runtime-failed", "%s: %s", variant, cause->message);
}

gboolean hl_target_add_remarks(HlTarget *target, const HlBody *body, GError **error)
{
    return !target->kind->add_remarks || target->kind->add_remarks(target, body, error);
}

gboolean hl_target_controls_inlining(const HlTarget *target)
{
    return target->kind->controls_inlining;
}

gboolean hl_target_generates_code(const HlTarget *target)
{
    return target->kind->generate != NULL;
}

GArray *hl_target_declarations(HlTarget *target, GError **error)
{
    return target->kind->declarations(target, error);
}

HlGeneratedCode *hl_target_generate(HlTarget *target, const HlFunction *declared, HlRecipe recipe,
                                    GError **error)
{
    return target->kind->generate(target, declared, recipe, error);
}

void hl_generated_code_free(HlGeneratedCode *code)
{
    for (guint i = 0; i < code->bodies->len; i++)
        g_free(hl_at(code->bodies, HlGeneratedBody, i)->title);
    g_array_unref(code->bodies);
    code->free_state(code->state);
    g_free(code);
}

GPtrArray *hl_target_inputs(const HlTarget *target)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    target->kind->inputs(target, paths);
    return paths;
}

const HlUnit *hl_target_only_unit(const HlTarget *target, GError **error)
{
    if (target->units->len == 1) {
        const HlUnit *unit = hl_at(target->units, HlUnit, 0);
        if (unit->label && g_str_has_prefix(unit->label, "--"))
            hl_say(target->context->sink, HL_SAY_STATUS, "building %s", unit->label);
        return unit;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < target->units->len; i++)
        g_string_append_printf(list, "\n  %s", hl_at(target->units, HlUnit, i)->label);
    hl_fail(error, HL_ERROR_FAILED, "the project has %u things to run; choose one with the option shown:%s",
            target->units->len, list->str);
    return NULL;
}

HlProgram *hl_target_resolve(const HlTargetRequest *request, const HlContext *context, GError **error)
{
    g_autoptr(HlTarget) target = hl_target_open(request, context, error);
    const HlUnit *unit = target ? hl_target_only_unit(target, error) : NULL;
    return unit ? hl_target_build(target, unit, (HlRecipe){0}, error) : NULL;
}

HlProgram *hl_program_new(const HlTarget *target, const char *path, char *const *words, char *const *first)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, path);
    hl_add_words(argv, first);
    hl_add_words(argv, target->request.arguments);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    hl_add_words(command, words ? words : (char *[]){(char *)target->request.name, NULL});
    hl_add_words(command, target->request.arguments);
    g_auto(GStrv) typed = g_strv_builder_end(command);
    HlProgram *program = g_new(HlProgram, 1);
    *program = (HlProgram){g_strdup(path), g_strv_builder_end(argv), .command = hl_shell_command(typed)};
    return program;
}

HlProgram *hl_program_with(const HlProgram *program, char *const *words)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    hl_add_words(argv, program->argv);
    hl_add_words(argv, words);
    HlProgram *copy = g_new(HlProgram, 1);
    *copy = (HlProgram){g_strdup(program->path),
                        g_strv_builder_end(argv),
                        g_strdupv(program->environment),
                        g_strdup(program->folder),
                        g_strdup(program->command),
                        program->runs,
                        program->is_silent,
                        program->runner,
                        program->input,
                        g_strdup(program->assembly),
                        g_strdupv(program->parts),
                        g_strdup(program->harness)};
    return copy;
}

int hl_program_open_input(const HlProgram *program, GError **error)
{
    int fd = program->input ? open(program->input, O_RDONLY | O_CLOEXEC) : 0;
    if (fd < 0)
        hl_fail_errno(error, "cannot read %s", program->input);
    return fd;
}

void hl_program_free(HlProgram *program)
{
    g_free(program->path);
    g_strfreev(program->argv);
    g_strfreev(program->environment);
    g_free(program->folder);
    g_free(program->command);
    g_free(program->assembly);
    g_strfreev(program->parts);
    g_free(program->harness);
    g_free(program);
}

GStrv hl_split_flags(const char *option, const char *text, GError **error)
{
    GStrv words = NULL;
    g_autoptr(GError) cause = NULL;
    if (!text || !text[strspn(text, " \t")])
        return g_new0(char *, 1);
    if (!g_shell_parse_argv(text, NULL, &words, &cause))
        hl_fail(error, HL_ERROR_USAGE, "%s: %s", option, cause->message);
    return words;
}

void hl_say_all_but_remarks(const HlTarget *target, const char *messages)
{
    g_autofree char *copy = g_strdup(messages);
    g_autoptr(GString) text = g_string_new("the compiler says:");
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        if (*line && !strstr(line, "remark: ") && !strstr(line, ": missed: "))
            g_string_append_printf(text, "\n%s", line);
    hl_say(target->context->sink, HL_SAY_STATUS, "%s", text->str);
}

char *hl_digest_words(char *const *words)
{
    g_autofree char *text = hl_shell_command(words);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[DIGEST_LENGTH] = '\0';
    return digest;
}

gboolean hl_run_build_command(const char *command, const char *folder, HlSink *sink, GError **error)
{
    HlSpawn spawn = {(const char *const[]){"sh", "-c", command, NULL}, .folder = folder,
                     .out = HL_STREAM_SHOW, .err = HL_STREAM_SHOW};
    g_autoptr(HlSpawned) built = hl_spawn(&spawn, sink, error);
    return built &&
           (built->status == 0 || hl_fail(error, HL_ERROR_FAILED, "--build failed with status %d in %s",
                                          built->status, folder ? folder : "this folder"));
}
