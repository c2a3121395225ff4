// Counts the bytes that a whole program allocates. .NET calls a class of this name, in no namespace, before Main,
// if DOTNET_STARTUP_HOOKS names its assembly.
#if NET
using System;
using System.IO;

static class StartupHook
{
    public static void Initialize()
    {
        string path = Environment.GetEnvironmentVariable("HOTLOUPE_ALLOCATED");
        AppDomain.CurrentDomain.ProcessExit += (sender, arguments) =>
        {
            // Each .NET process of the run adds a line.
            long bytes = GC.GetTotalAllocatedBytes(true);
            File.AppendAllText(path, bytes + "\n");
        };
    }
}
#endif
