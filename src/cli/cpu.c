/* hotloupe cpu: runs a program, and says where its time went. */
#include "record/cpu.h"
#include "base/units.h"
#include "cli/pushing.h"
#include "ui/json/report.h"
#include "ui/text/tables.h"

#define SIXTY_FOUR_KIB 65536

static gboolean run(HlCli *cli, GError **error)
{
    HlRecordingOptions options = {0};
    HlSamplerOptions sampling = {0};
    g_auto(HlProfileView) view = {0};
    g_auto(HlPushOptions) push = {0};
    const char *event = NULL;
    int kind = HL_SAMPLER_ANY;
    guint64 stack_size = HL_DEFAULT_STACK_SIZE;
    const HlOption own[] = {
        {"frequency", 'F', "HZ",
         "take this many samples per second of CPU time (default: 997, or more while many threads are "
         "short-lived)",
         HL_OPTION_COUNT, &sampling.frequency, 1},
        {"event", 'e', "EVENT",
         "sample this event, such as cycles, page-faults, cache-misses or branch-misses (default: cpu-clock)",
         HL_OPTION_TEXT, &event},
        {"sampler", 0, "perf|timer",
         "sample with perf events, or with timers inside the program (default: perf, if the system allows "
         "it)",
         HL_OPTION_CHOICE, &kind},
        {"kernel", 0, NULL, "also sample the kernel, which usually needs root", HL_OPTION_FLAG,
         &sampling.with_kernel},
        {"vmlinux", 0, "FILE", "read the running kernel's code and debug info from this file",
         HL_OPTION_SETTING, "kernel.vmlinux"},
        {"kcore", 0, "FILE", "read the kernel's code from this core file instead of /proc/kcore",
         HL_OPTION_SETTING, "kernel.kcore"},
        {"stack-size", 0, "BYTES",
         "have the kernel copy this much stack with each sample (default: 32KiB; at most 64KiB); deeper "
         "stacks are read from the program's memory",
         HL_OPTION_BYTES, &stack_size},
    };
    hl_cli_add_options(cli, own);
    hl_recording_options_add_subjects(&options, cli);
    hl_recording_options_add(&options, cli);
    hl_profile_view_add_options(&view, cli);
    hl_push_options_add_for_windows(&push, cli);
    if (!hl_cli_parse(cli, G_MAXUINT, error) || !(sampling.event = hl_event_find(event, error)))
        return FALSE;
    if (stack_size > SIXTY_FOUR_KIB)
        return hl_fail(error, HL_ERROR_USAGE, "--stack-size: the kernel copies at most 64KiB");
    sampling.stack_size = (guint)MIN(stack_size, HL_LARGEST_STACK_SIZE);
    if (!sampling.frequency) {
        sampling.frequency = HL_DEFAULT_FREQUENCY;
        sampling.may_raise_frequency = TRUE;
    }

    g_autoptr(HlCpuSampler) sampler = hl_cpu_sampler_new((HlSamplerKind)kind, &sampling);
    if (push.url)
        return hl_cli_record_and_push(cli, &options, &push, &hl_cpu_collector, sampler, error);
    if (!hl_cli_record(cli, &options, &hl_cpu_collector, sampler, &view, error))
        return FALSE;
    hl_text_summary(cli->page, view.reading, options.output);
    if (cli->json)
        hl_json_report(cli->json, view.reading);
    return TRUE;
}

const HlCommand hl_cpu_command = {
    .name = "cpu",
    .operands = "[TARGET [ARG...]]",
    .summary = "run a program, and show which of its functions took the time",
    .examples = "hotloupe cpu ./program input.txt         # options go before the program\n"
                "hotloupe cpu . input.txt                 # build the project in this folder, and run it\n"
                "hotloupe cpu --bench parse               # run one of the project's benchmarks\n"
                "hotloupe cpu sieve.c                     # compile one source file, and run it\n"
                "hotloupe cpu dotnet app.dll              # mono, node, python3 and java work too\n"
                "hotloupe cpu -o before.loupe ./program\n"
                "hotloupe cpu --pid 1234 --duration 10    # sample a process that is already running",
    .runs_program = TRUE,
    .run = run,
};
