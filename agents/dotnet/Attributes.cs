// What a file written for BenchmarkDotNet names, so that it compiles without that package.
//
// The attributes are global, so the file's `using` lines may be there or not. Configs.cs has the other classes.
// The harness finds attributes by their names, and treats the real package's the same.
using System;
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Reports;

namespace BenchmarkDotNet.Attributes { public class Unused { } }
namespace BenchmarkDotNet.Attributes.Jobs { public class Unused { } }
namespace BenchmarkDotNet.Mathematics { public class Unused { } }
namespace Perfolizer.Mathematics.OutlierDetection { public class Unused { } }

public enum Platform { AnyCpu, X86, X64 }

public enum Jit { Default, LegacyJit, RyuJit, Llvm }

public enum SummaryOrderPolicy { Default, FastestToSlowest, SlowestToFastest, Method, Declared }

public enum MethodOrderPolicy { Alphabetical, Declared }

public enum JobOrderPolicy { Default, Ordinal, Numeric }

public enum RunStrategy { Throughput, ColdStart, Monitoring }

public enum OutlierMode { DontRemove, RemoveUpper, RemoveLower, RemoveAll }

public enum NumeralSystem { Arabic, Roman, Stars }

public enum DisassemblySyntax { Masm, Intel, Att }

public enum EventPipeProfile { CpuSampling, GcVerbose, GcCollect, Jit }

public enum WakeLockType { None, System, Display }

public enum HardwareCounter
{
    Timer, TotalIssues, BranchInstructions, CacheMisses, BranchMispredictions, TotalCycles, InstructionRetired, LlcMisses,
}

public enum BenchmarkLogicalGroupRule { ByMethod, ByJob, ByParams, ByCategory }

public enum RuntimeMoniker
{
    HostProcess, Mono, Net461, Net462, Net47, Net471, Net472, Net48, Net481,
    NetCoreApp21, NetCoreApp31, Net50, Net60, Net70, Net80, Net90, Net10_0, Net11_0, WasmNet10_0,
}

public class BenchmarkAttribute : Attribute
{
    public bool Baseline { get; set; }
    public string Description { get; set; }
    public int OperationsPerInvoke { get; set; }
}

public class BenchmarkCategoryAttribute : RepeatableAttribute { public BenchmarkCategoryAttribute(params string[] names) { } }
public class GroupBenchmarksByAttribute : Attribute { public GroupBenchmarksByAttribute(params BenchmarkLogicalGroupRule[] rules) { } }

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
public abstract class RepeatableAttribute : Attribute { }

// A priority only orders BenchmarkDotNet's columns.
public abstract class PriorityAttribute : RepeatableAttribute { public int Priority { get; set; } }

public class ParamsAttribute : PriorityAttribute { public ParamsAttribute(params object[] values) { } }
public class ParamsAllValuesAttribute : PriorityAttribute { }
public class ArgumentsAttribute : PriorityAttribute { public ArgumentsAttribute(params object[] values) { } }

public class ParamsSourceAttribute : PriorityAttribute
{
    public ParamsSourceAttribute(string name) { }
    public ParamsSourceAttribute(Type type, string name) { }
}

public class ArgumentsSourceAttribute : PriorityAttribute
{
    public ArgumentsSourceAttribute(string name) { }
    public ArgumentsSourceAttribute(Type type, string name) { }
}

public class GlobalSetupAttribute : Attribute
{
    public string Target { get; set; }
    public string[] Targets { get; set; }
}

public class GlobalCleanupAttribute : GlobalSetupAttribute { }
public class IterationSetupAttribute : GlobalSetupAttribute { }
public class IterationCleanupAttribute : GlobalSetupAttribute { }

// These would change the result. The harness warns that they have no effect.
public class ConfigAttribute : RepeatableAttribute { public ConfigAttribute(Type type) { } }
public class GcServerAttribute : RepeatableAttribute { public GcServerAttribute(bool value = false) { } }
public class GcConcurrentAttribute : RepeatableAttribute { public GcConcurrentAttribute(bool value = true) { } }
public class GcForceAttribute : RepeatableAttribute { public GcForceAttribute(bool value = true) { } }
public class GenericTypeArgumentsAttribute : RepeatableAttribute { public GenericTypeArgumentsAttribute(params Type[] types) { } }
public class AnyCategoriesFilterAttribute : RepeatableAttribute { public AnyCategoriesFilterAttribute(params string[] categories) { } }
public class AllCategoriesFilterAttribute : RepeatableAttribute { public AllCategoriesFilterAttribute(params string[] categories) { } }
public class MemoryRandomizationAttribute : RepeatableAttribute { public MemoryRandomizationAttribute(bool enable = true) { } }
public class InProcessAttribute : RepeatableAttribute { public InProcessAttribute(bool dontLogOutput = false) { } }

public abstract class FilterConfigBaseAttribute : Attribute, IConfigSource
{
    protected FilterConfigBaseAttribute(params object[] filters) { }
    public IConfig Config => null;
}

// These say how long BenchmarkDotNet measures, which hotloupe decides for itself.
public class IterationCountAttribute : RepeatableAttribute { public IterationCountAttribute(int count) { } }
public class MinIterationCountAttribute : RepeatableAttribute { public MinIterationCountAttribute(int count) { } }
public class MaxIterationCountAttribute : RepeatableAttribute { public MaxIterationCountAttribute(int count) { } }
public class WarmupCountAttribute : RepeatableAttribute { public WarmupCountAttribute(int count) { } }
public class InvocationCountAttribute : RepeatableAttribute { public InvocationCountAttribute(int invocationCount, int unrollFactor = 1) { } }
public class OutliersAttribute : RepeatableAttribute { public OutliersAttribute(OutlierMode mode) { } }
public class StopOnFirstErrorAttribute : RepeatableAttribute { public StopOnFirstErrorAttribute(bool value = true) { } }
public class WakeLockAttribute : RepeatableAttribute { public WakeLockAttribute(WakeLockType type) { } }
public class BenchmarkCancellationAttribute : RepeatableAttribute { }
public class RunOncePerIterationAttribute : RepeatableAttribute { }

// These shape BenchmarkDotNet's own report, and mean nothing here.
public class HideColumnsAttribute : RepeatableAttribute { public HideColumnsAttribute(params string[] names) { } }
public class MemoryDiagnoserAttribute : RepeatableAttribute { public MemoryDiagnoserAttribute(bool displayGenColumns = true) { } }
public class RankColumnAttribute : RepeatableAttribute { public RankColumnAttribute(NumeralSystem system = NumeralSystem.Arabic) { } }
public class StatisticalTestColumnAttribute : RepeatableAttribute { public StatisticalTestColumnAttribute(params object[] threshold) { } }
public class KeepBenchmarkFilesAttribute : RepeatableAttribute { public KeepBenchmarkFilesAttribute(bool value = true) { } }
public class HardwareCountersAttribute : RepeatableAttribute { public HardwareCountersAttribute(params HardwareCounter[] counters) { } }
public class EventPipeProfilerAttribute : RepeatableAttribute { public EventPipeProfilerAttribute(EventPipeProfile profile) { } }
public class PerfCollectProfilerAttribute : RepeatableAttribute { public PerfCollectProfilerAttribute(bool performExtraBenchmarksRun = false) { } }
public class MinColumnAttribute : RepeatableAttribute { }
public class MaxColumnAttribute : RepeatableAttribute { }
public class MeanColumnAttribute : RepeatableAttribute { }
public class MedianColumnAttribute : RepeatableAttribute { }
public class Q1ColumnAttribute : RepeatableAttribute { }
public class Q3ColumnAttribute : RepeatableAttribute { }
public class MValueColumnAttribute : RepeatableAttribute { }
public class SkewnessColumnAttribute : RepeatableAttribute { }
public class KurtosisColumnAttribute : RepeatableAttribute { }
public class CategoriesColumnAttribute : RepeatableAttribute { }
public class BaselineColumnAttribute : RepeatableAttribute { }
public class AllStatisticsColumnAttribute : RepeatableAttribute { }
public class AsciiDocExporterAttribute : RepeatableAttribute { }
public class CsvExporterAttribute : RepeatableAttribute { }
public class CsvMeasurementsExporterAttribute : RepeatableAttribute { }
public class HtmlExporterAttribute : RepeatableAttribute { }
public class PlainExporterAttribute : RepeatableAttribute { }
public class RPlotExporterAttribute : RepeatableAttribute { }
public class UnicodeConsoleLoggerAttribute : RepeatableAttribute { }
public class ExceptionDiagnoserAttribute : RepeatableAttribute { }
public class ThreadingDiagnoserAttribute : RepeatableAttribute { }

public class MarkdownExporterAttribute : RepeatableAttribute
{
    public class Default : Attribute { }
    public class GitHub : Attribute { }
    public class StackOverflow : Attribute { }
    public class Atlassian : Attribute { }
}

public class JsonExporterAttribute : RepeatableAttribute
{
    public JsonExporterAttribute(string fileNameSuffix = "", bool indentJson = false, bool excludeMeasurements = false) { }
    public class Brief : Attribute { }
    public class BriefCompressed : Attribute { }
    public class Full : Attribute { }
    public class FullCompressed : Attribute { }
}

public class XmlExporterAttribute : RepeatableAttribute
{
    public XmlExporterAttribute(string fileNameSuffix = "", bool indentXml = false, bool excludeMeasurements = false) { }
    public class Brief : Attribute { }
    public class BriefCompressed : Attribute { }
    public class Full : Attribute { }
    public class FullCompressed : Attribute { }
}

namespace BenchmarkDotNet.Diagnostics.dotMemory { public class DotMemoryDiagnoserAttribute : Attribute { } }
namespace BenchmarkDotNet.Diagnostics.dotTrace { public class DotTraceDiagnoserAttribute : Attribute { } }

namespace BenchmarkDotNet.Diagnostics.Windows.Configs
{
    public class InliningDiagnoserAttribute : Attribute { public InliningDiagnoserAttribute(bool logFailuresOnly = true, string[] allowedNamespaces = null) { } }
    public class JitStatsDiagnoserAttribute : Attribute { }
    public class NativeMemoryProfilerAttribute : Attribute { }
    public class TailCallDiagnoserAttribute : Attribute { }
}

public class OrdererAttribute : Attribute
{
    public OrdererAttribute(
        SummaryOrderPolicy summaryOrderPolicy = SummaryOrderPolicy.Default,
        MethodOrderPolicy methodOrderPolicy = MethodOrderPolicy.Declared,
        JobOrderPolicy jobOrderPolicy = JobOrderPolicy.Default)
    { }
}

public class DisassemblyDiagnoserAttribute : Attribute
{
    public DisassemblyDiagnoserAttribute(
        int maxDepth = 1, bool printSource = false, bool printInstructionAddresses = false,
        bool exportGithubMarkdown = true, bool exportHtml = false, bool exportCombinedDisassemblyReport = false,
        bool exportDiff = false, bool printAsm = true, bool printIL = false, bool printPrologAndEpilog = false,
        int recursiveDepth = 1, DisassemblySyntax syntax = DisassemblySyntax.Masm)
    { }
}

[AttributeUsage(AttributeTargets.Class | AttributeTargets.Assembly, AllowMultiple = true)]
public class SimpleJobAttribute : Attribute
{
    public SimpleJobAttribute(
        RuntimeMoniker runtimeMoniker = RuntimeMoniker.HostProcess, int launchCount = -1, int warmupCount = -1,
        int iterationCount = -1, int invocationCount = -1, string id = null, bool baseline = false)
    { }

    public SimpleJobAttribute(
        RunStrategy runStrategy, int launchCount = -1, int warmupCount = -1, int iterationCount = -1,
        int invocationCount = -1, string id = null, bool baseline = false)
    { }

    public SimpleJobAttribute(
        RunStrategy runStrategy, RuntimeMoniker runtimeMoniker, int launchCount = -1, int warmupCount = -1,
        int iterationCount = -1, int invocationCount = -1, string id = null, bool baseline = false)
    { }
}

public class MonoJobAttribute : SimpleJobAttribute
{
    public MonoJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { }
    public MonoJobAttribute(string name, string path, bool baseline = false) { }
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
public class DryMonoJobAttribute : SimpleJobAttribute { public DryMonoJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class ClrJobAttribute : SimpleJobAttribute { public ClrJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class DryClrJobAttribute : SimpleJobAttribute { public DryClrJobAttribute(Platform platform = Platform.AnyCpu, bool baseline = false) { } }
public class LegacyJitX86JobAttribute : SimpleJobAttribute { }
public class LegacyJitX64JobAttribute : SimpleJobAttribute { }
public class RyuJitX64JobAttribute : SimpleJobAttribute { }

// For the Main that such files have. hotloupe calls the benchmarks itself.
public class BenchmarkRunner
{
    public static Summary Run<T>(object config = null, string[] args = null) => Run(typeof(T));

    public static Summary Run(object subject, object config = null, string[] args = null) =>
        throw new NotSupportedException("this was built without BenchmarkDotNet; `hotloupe bench` runs its benchmarks");
}

public class BenchmarkSwitcher
{
    public static BenchmarkSwitcher FromAssembly(System.Reflection.Assembly assembly) => new BenchmarkSwitcher();
    public static BenchmarkSwitcher FromTypes(Type[] types) => new BenchmarkSwitcher();
    public Summary[] Run(string[] args = null, object config = null) => new[] { BenchmarkRunner.Run(this) };
}
