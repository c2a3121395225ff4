// What a file written for BenchmarkDotNet names, so that it compiles without that package.
//
// The types are global and the namespaces nearly empty: so the file's `using` lines may be there or not.
// The harness finds attributes by their names, and treats the real package's the same.
using System;

namespace BenchmarkDotNet.Attributes { public class Unused { } }
namespace BenchmarkDotNet.Attributes.Jobs { public class Unused { } }
namespace BenchmarkDotNet.Columns { public class Unused { } }
namespace BenchmarkDotNet.Configs { public class Unused { } }
namespace BenchmarkDotNet.Diagnosers { public class Unused { } }
namespace BenchmarkDotNet.Engines { public class Unused { } }
namespace BenchmarkDotNet.Environments { public class Unused { } }
namespace BenchmarkDotNet.Jobs { public class Unused { } }
namespace BenchmarkDotNet.Order { public class Unused { } }
namespace BenchmarkDotNet.Running { public class Unused { } }

public enum Platform { AnyCpu, X86, X64 }

public enum Jit { Default, LegacyJit, RyuJit, Llvm }

public enum SummaryOrderPolicy { Default, FastestToSlowest, SlowestToFastest, Method, Declared }

public enum MethodOrderPolicy { Alphabetical, Declared }

public enum BenchmarkLogicalGroupRule { ByMethod, ByJob, ByParams, ByCategory }

public enum RuntimeMoniker
{
    HostProcess, Mono, Net461, Net462, Net47, Net471, Net472, Net48, Net481,
    NetCoreApp21, NetCoreApp31, Net50, Net60, Net70, Net80, Net90, Net10_0, Net11_0,
}

public class BenchmarkAttribute : Attribute
{
    public bool Baseline { get; set; }
    public string Description { get; set; }
    public int OperationsPerInvoke { get; set; }
}

public class ParamsAttribute : Attribute { public ParamsAttribute(params object[] values) { } }
public class ParamsAllValuesAttribute : Attribute { }
public class ParamsSourceAttribute : Attribute { public ParamsSourceAttribute(string name) { } }

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public class ArgumentsAttribute : Attribute { public ArgumentsAttribute(params object[] values) { } }
public class ArgumentsSourceAttribute : Attribute { public ArgumentsSourceAttribute(string name) { } }

public class GlobalSetupAttribute : Attribute
{
    public string Target { get; set; }
    public string[] Targets { get; set; }
}

public class GlobalCleanupAttribute : GlobalSetupAttribute { }
public class IterationSetupAttribute : GlobalSetupAttribute { }
public class IterationCleanupAttribute : GlobalSetupAttribute { }

// These shape BenchmarkDotNet's own report, and mean nothing here.
public class BenchmarkCategoryAttribute : Attribute { public BenchmarkCategoryAttribute(params string[] names) { } }
public class HideColumnsAttribute : Attribute { public HideColumnsAttribute(params string[] names) { } }
public class MemoryDiagnoserAttribute : Attribute { public MemoryDiagnoserAttribute(bool displayGenColumns = true) { } }
public class GroupBenchmarksByAttribute : Attribute { public GroupBenchmarksByAttribute(params BenchmarkLogicalGroupRule[] rules) { } }
public class RankColumnAttribute : Attribute { }
public class MinColumnAttribute : Attribute { }
public class MaxColumnAttribute : Attribute { }
public class MeanColumnAttribute : Attribute { }
public class MedianColumnAttribute : Attribute { }
public class CategoriesColumnAttribute : Attribute { }
public class AllStatisticsColumnAttribute : Attribute { }
public class HtmlExporterAttribute : Attribute { }
public class CsvExporterAttribute : Attribute { }
public class MarkdownExporterAttribute : Attribute { }
public class RPlotExporterAttribute : Attribute { }
public class ThreadingDiagnoserAttribute : Attribute { }

public class OrdererAttribute : Attribute
{
    public OrdererAttribute(
        SummaryOrderPolicy summaryOrderPolicy = SummaryOrderPolicy.Default,
        MethodOrderPolicy methodOrderPolicy = MethodOrderPolicy.Declared)
    { }
}

public class DisassemblyDiagnoserAttribute : Attribute
{
    public DisassemblyDiagnoserAttribute(
        int maxDepth = 1, bool printSource = false, bool printInstructionAddresses = false,
        bool exportGithubMarkdown = true, bool exportHtml = false, bool exportCombinedDisassemblyReport = false,
        bool exportDiff = false, bool printAsm = true, bool printIL = false, bool printPrologAndEpilog = false,
        int recursiveDepth = 1)
    { }
}

[AttributeUsage(AttributeTargets.Class | AttributeTargets.Assembly, AllowMultiple = true)]
public class SimpleJobAttribute : Attribute
{
    public SimpleJobAttribute(
        RuntimeMoniker runtimeMoniker = RuntimeMoniker.HostProcess, int launchCount = -1, int warmupCount = -1,
        int iterationCount = -1, int invocationCount = -1, string id = null, bool baseline = false)
    { }
}

public class DryJobAttribute : SimpleJobAttribute
{
    public DryJobAttribute(
        RuntimeMoniker runtimeMoniker = RuntimeMoniker.HostProcess, Jit jit = Jit.Default,
        Platform platform = Platform.AnyCpu)
    { }
}

public class ShortRunJobAttribute : SimpleJobAttribute { public ShortRunJobAttribute(RuntimeMoniker runtimeMoniker = RuntimeMoniker.HostProcess) { } }
public class MediumRunJobAttribute : SimpleJobAttribute { public MediumRunJobAttribute(RuntimeMoniker runtimeMoniker = RuntimeMoniker.HostProcess) { } }
public class LongRunJobAttribute : SimpleJobAttribute { public LongRunJobAttribute(RuntimeMoniker runtimeMoniker = RuntimeMoniker.HostProcess) { } }
public class CoreJobAttribute : SimpleJobAttribute { public CoreJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class DryCoreJobAttribute : SimpleJobAttribute { public DryCoreJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class MonoJobAttribute : SimpleJobAttribute { public MonoJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class DryMonoJobAttribute : SimpleJobAttribute { public DryMonoJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class ClrJobAttribute : SimpleJobAttribute { public ClrJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class DryClrJobAttribute : SimpleJobAttribute { public DryClrJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class LegacyJitX86JobAttribute : SimpleJobAttribute { }
public class LegacyJitX64JobAttribute : SimpleJobAttribute { }
public class RyuJitX64JobAttribute : SimpleJobAttribute { }

// For the Main that such files have. hotloupe calls the benchmarks itself.
public class BenchmarkRunner
{
    public static object Run<T>(object config = null, string[] args = null) => Run(typeof(T));

    public static object Run(object subject, object config = null, string[] args = null) =>
        throw new NotSupportedException("this was built without BenchmarkDotNet; `hotloupe bench` runs its benchmarks");
}

public class BenchmarkSwitcher
{
    public static BenchmarkSwitcher FromAssembly(System.Reflection.Assembly assembly) => new BenchmarkSwitcher();
    public object Run(string[] args = null, object config = null) => BenchmarkRunner.Run(this);
}
