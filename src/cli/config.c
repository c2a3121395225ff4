/* hotloupe config: lists, reads and changes settings. */
#include "base/settings_file.h"
#include "cli/options.h"
#include "disasm/disasm.h"
#include "ui/json/system.h"
#include "ui/text/system.h"

static void show_setting(HlCli *cli, const HlSetting *setting, gboolean in_full)
{
    if (cli->json)
        hl_json_setting(cli->json, cli->context.settings, setting->key);
    hl_text_setting(cli->page, cli->context.settings, setting, in_full);
}

static gboolean change(HlCli *cli, const HlSetting *setting, const char *value, GError **error)
{
    g_autofree char *path = hl_settings_path();
    if (!hl_settings_set(cli->context.settings, setting->key, value, path, error))
        return FALSE;
    if (!hl_disassembler_check_setting(&cli->context, setting->key, error))
        return FALSE;
    if (cli->json)
        show_setting(cli, setting, FALSE);
    return hl_settings_store(setting, hl_settings_get(cli->context.settings, setting->key), error);
}

static gboolean run(HlCli *cli, GError **error)
{
    gboolean unsets = FALSE;
    const HlOption own[] = {{"unset", 0, NULL,
                             "remove KEY from your settings file, so that it has its default again",
                             HL_OPTION_FLAG, &unsets}};
    hl_cli_add_options(cli, own);
    if (!hl_cli_parse(cli, 2, error))
        return FALSE;
    if (cli->json)
        hl_json_list(cli->json, "settings");
    if (cli->operand_count == 0) {
        for (const HlSetting *setting = hl_known_settings; setting->key; setting++)
            show_setting(cli, setting, TRUE);
        return !unsets || hl_fail(error, HL_ERROR_USAGE, "--unset needs a KEY");
    }
    g_autofree char *words = g_strjoinv("=", cli->operands);
    char *value = strchr(words, '=');
    if (value)
        *value++ = '\0';
    const HlSetting *setting = hl_setting_find(g_strstrip(words), error);
    if (!setting)
        return FALSE;
    if (unsets)
        return value ? hl_fail(error, HL_ERROR_USAGE, "--unset takes no value")
                     : hl_settings_store(setting, NULL, error);
    if (value)
        return change(cli, setting, g_strstrip(value), error);
    show_setting(cli, setting, FALSE);
    return TRUE;
}

const HlCommand hl_config_command = {
    .name = "config",
    .operands = "[KEY[=VALUE]]",
    .summary = "list, read or change settings",
    .examples = "hotloupe config\n"
                "hotloupe config annotate.disassemblers=llvm,objdump\n"
                "hotloupe config --unset annotate.disassemblers",
    .run = run,
};
