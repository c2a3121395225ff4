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
        // What the runtime has allocated so far depends on the length of the program's path.
        long before = GC.GetTotalAllocatedBytes(true);
        AppDomain.CurrentDomain.ProcessExit += (sender, arguments) =>
        {
            // Each .NET process of the run adds a line.
            long bytes = GC.GetTotalAllocatedBytes(true) - before;
            File.AppendAllText(path, bytes + "\n");
        };
    }
}
#endif
