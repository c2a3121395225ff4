/* The options of a build, and where TARGET ends. */
#include "cli/building.h"

#include "base/arrays.h"

void hl_build_options_add(HlCli *cli)
{
    HlBuildOptions *build = &cli->build;
    build->features = g_ptr_array_new();
    build->configs = g_ptr_array_new();
    const HlOption table[] = {
        {"package", 'p', "NAME", "Cargo: use this package of the workspace", HL_OPTION_TEXT, &build->package},
        {"workspace", 0, NULL, "Cargo: look in all packages of the workspace", HL_OPTION_FLAG,
         &build->workspace},
        {"lib", 0, NULL, "Cargo: use the package's library", HL_OPTION_FLAG, &build->every[HL_CARGO_LIB]},
        {"bin", 0, "NAME",
         "use this program of the project; --example, --test and --bench choose the other kinds of target",
         HL_OPTION_TEXT, &build->named[HL_CARGO_BIN]},
        {"example", 0, "NAME", NULL, HL_OPTION_TEXT, &build->named[HL_CARGO_EXAMPLE]},
        {"test", 0, "NAME", NULL, HL_OPTION_TEXT, &build->named[HL_CARGO_TEST]},
        {"bench", 0, "NAME", NULL, HL_OPTION_TEXT, &build->named[HL_CARGO_BENCH]},
        {"bins", 0, NULL, NULL, HL_OPTION_FLAG, &build->every[HL_CARGO_BIN]},
        {"examples", 0, NULL, NULL, HL_OPTION_FLAG, &build->every[HL_CARGO_EXAMPLE]},
        {"tests", 0, NULL, NULL, HL_OPTION_FLAG, &build->every[HL_CARGO_TEST]},
        {"benches", 0, NULL, NULL, HL_OPTION_FLAG, &build->every[HL_CARGO_BENCH]},
        {"features", 0, "LIST",
         "Cargo: turn on these features; --all-features and --no-default-features work too", HL_OPTION_LIST,
         build->features},
        {"all-features", 0, NULL, NULL, HL_OPTION_FLAG, &build->all_features},
        {"no-default-features", 0, NULL, NULL, HL_OPTION_FLAG, &build->no_default_features},
        {"profile", 0, "NAME", "build with this Cargo profile or CMake preset", HL_OPTION_TEXT,
         &build->profile},
        {"release", 0, NULL, NULL, HL_OPTION_FLAG, &build->release},
        {"manifest-path", 0, "FILE",
         "Cargo: use this Cargo.toml; --target-dir, --config, --locked, --offline and --frozen work too",
         HL_OPTION_TEXT, &build->manifest_path},
        {"target-dir", 0, "FOLDER", NULL, HL_OPTION_TEXT, &build->target_dir},
        {"config", 0, "KEY=VALUE", NULL, HL_OPTION_LIST, build->configs},
        {"locked", 0, NULL, NULL, HL_OPTION_FLAG, &build->locked},
        {"offline", 0, NULL, NULL, HL_OPTION_FLAG, &build->offline},
        {"frozen", 0, NULL, NULL, HL_OPTION_FLAG, &build->frozen},
        {"target", 0, "TRIPLE", "build for this platform", HL_OPTION_TEXT, &build->triple},
        {"target-cpu", 0, "CPU", "build for this processor, such as native or x86-64-v3", HL_OPTION_TEXT,
         &build->cpu},
        {"runtime", 0, "LIST",
         "C#: use these runtimes, such as net10,mono or all; `hotloupe doctor` lists them", HL_OPTION_TEXT,
         &build->runtime},
        {"cflags", 0, "FLAGS", "pass these extra flags to the C, C++, Rust or C# compiler", HL_OPTION_TEXT,
         &build->flags},
    };
    hl_cli_add_options(cli, table);
}

HlTargetRequest hl_request_to_run(const HlCli *cli, HlPurpose purpose)
{
    HlTargetRequest request = {".", cli->operands, purpose, cli->build};
    if (cli->operand_count == 0)
        return request;
    gboolean is_built = hl_target_is_built(cli->operands[0]);
    gboolean means_cargo = cli->is_under_cargo || hl_build_options_name_cargo(&cli->build);
    if (means_cargo && (cli->dashes_at == 0 || !is_built))
        return request;
    request.name = *request.arguments++;
    request.arguments += is_built && g_strcmp0(*request.arguments, "--") == 0;
    return request;
}
