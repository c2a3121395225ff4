// The classes with which a file configures BenchmarkDotNet. They let such a file compile, and do nothing: the
// harness never runs a configuration, and warns of each attribute that names one.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;
using BenchmarkDotNet.Jobs;
using BenchmarkDotNet.Reports;
using BenchmarkDotNet.Running;

namespace BenchmarkDotNet.Configs
{
    public enum ConfigUnionRule { Union, AlwaysUseLocal, AlwaysUseGlobal }

    [Flags]
    public enum ConfigOptions { Default = 0, KeepBenchmarkFiles = 1, JoinSummary = 2, StopOnFirstError = 4, DisableOptimizationsValidator = 8, DontOverwriteResults = 16, DisableLogFile = 32 }

    public interface IConfig { }
    public interface IConfigSource { IConfig Config { get; } }

    public class ManualConfig : IConfig
    {
        public ConfigUnionRule UnionRule { get; set; }
        public ConfigOptions Options { get; set; }
        public CultureInfo CultureInfo { get; set; }
        public SummaryStyle SummaryStyle { get; set; }
        public WakeLockType WakeLock { get; set; }
        public Order.IOrderer Orderer { get; set; }
        public string ArtifactsPath { get; set; }

        public static ManualConfig Create(IConfig config) => new ManualConfig();
        public static ManualConfig CreateEmpty() => new ManualConfig();
        public static ManualConfig CreateMinimumViable() => new ManualConfig();

        public ManualConfig AddAnalyser(params object[] analysers) => this;
        public ManualConfig AddColumn(params object[] columns) => this;
        public ManualConfig AddColumnProvider(params object[] providers) => this;
        public ManualConfig AddDiagnoser(params object[] diagnosers) => this;
        public ManualConfig AddExporter(params object[] exporters) => this;
        public ManualConfig AddFilter(params object[] filters) => this;
        public ManualConfig AddHardwareCounters(params HardwareCounter[] counters) => this;
        public ManualConfig AddJob(params Job[] jobs) => this;
        public ManualConfig AddLogger(params object[] loggers) => this;
        public ManualConfig AddLogicalGroupRules(params BenchmarkLogicalGroupRule[] rules) => this;
        public ManualConfig AddValidator(params object[] validators) => this;
        public ManualConfig HideColumns(params object[] columns) => this;
        public ManualConfig WithArtifactsPath(string path) => this;
        public ManualConfig WithCategoryDiscoverer(object discoverer) => this;
        public ManualConfig WithOption(ConfigOptions option, bool value) => this;
        public ManualConfig WithOptions(ConfigOptions options) => this;
        public ManualConfig WithOrderer(Order.IOrderer orderer) => this;
        public ManualConfig WithSummaryStyle(SummaryStyle style) => this;
    }

    public class DefaultConfig { public static readonly ManualConfig Instance = new ManualConfig(); }
    public class DebugInProcessConfig : ManualConfig { }
    public class DebugBuildConfig : ManualConfig { }
}

namespace BenchmarkDotNet.Jobs
{
    public class Job
    {
        public static readonly Job Default = new Job(), Dry = Default, ShortRun = Default, MediumRun = Default, LongRun = Default, VeryLongRun = Default, InProcess = Default;

        public Job(params object[] others) { }

        public EnvironmentMode Environment { get; } = new EnvironmentMode();
        public string DisplayInfo => "";

        public Job AsBaseline() => this;
        public Job AsDefault() => this;
        public Job RunOncePerIteration() => this;
        public Job WithArguments(object[] arguments) => this;
        public Job WithBaseline(bool value) => this;
        public Job WithEnvironmentVariable(params object[] variable) => this;
        public Job WithEnvironmentVariables(params object[] variables) => this;
        public Job WithGcConcurrent(bool value) => this;
        public Job WithGcForce(bool value) => this;
        public Job WithGcServer(bool value) => this;
        public Job WithId(string id) => this;
        public Job WithInvocationCount(long count) => this;
        public Job WithIterationCount(int count) => this;
        public Job WithIterationTime(object time) => this;
        public Job WithJit(Jit jit) => this;
        public Job WithLargeAddressAware(bool value = true) => this;
        public Job WithLaunchCount(int count) => this;
        public Job WithMaxIterationCount(int count) => this;
        public Job WithMinIterationCount(int count) => this;
        public Job WithMsBuildArguments(params string[] arguments) => this;
        public Job WithOutlierMode(OutlierMode mode) => this;
        public Job WithPlatform(Platform platform) => this;
        public Job WithPowerPlan(object plan) => this;
        public Job WithRuntime(object runtime) => this;
        public Job WithStrategy(RunStrategy strategy) => this;
        public Job WithToolchain(object toolchain) => this;
        public Job WithUnrollFactor(int factor) => this;
        public Job WithWarmupCount(int count) => this;
    }

    public class EnvironmentMode
    {
        public Jit Jit { get; set; }
        public Platform Platform { get; set; }
        public object Runtime { get; set; }
    }

    public class EnvironmentVariable { public EnvironmentVariable(string key, string value) { } }
    public class MonoArgument { public MonoArgument(string value) { } }
    public class MsBuildArgument { public MsBuildArgument(string value) { } }
}

namespace BenchmarkDotNet.Environments
{
    public enum PowerPlan { UserPowerPlan, PowerSaver, Balanced, HighPerformance, UltimatePerformance }
    public enum ClrRuntime { Net461, Net462, Net47, Net471, Net472, Net48, Net481 }
    public enum CoreRuntime { Core21, Core31, Core50, Core60, Core70, Core80, Core90, Core10_0, Core11_0 }

    public class MonoRuntime
    {
        public static readonly MonoRuntime Default = null;
        public MonoRuntime(string name, string customPath, string aotArgs = null, string monoBclPath = null) { }
    }

    public class WasmRuntime { public WasmRuntime(string msBuildMoniker, params object[] settings) { } }
}

namespace BenchmarkDotNet.Columns
{
    public enum RatioStyle { Value, Percentage, Trend }
    public enum TargetMethodColumn { Namespace, Type, Method }
    public enum StatisticColumn { Mean, StdErr, StdDev, Error, OperationsPerSecond, Min, Q1, Median, Q3, Max, P0, P25, P50, P67, P80, P85, P90, P95, P100 }

    public class TagColumn { public TagColumn(string columnName, Func<string, string> getTag) { } }

    public static class Column
    {
        public const string Job = "", Method = "", Mean = "", Median = "", Error = "", StdDev = "", Ratio = "", RatioSD = "",
            Gen0 = "", Gen1 = "", Gen2 = "", Allocated = "", AllocRatio = "", Runtime = "";
    }
}

namespace BenchmarkDotNet.Diagnosers
{
    public enum MemoryDiagnoser { Default }
    public class DisassemblyDiagnoser { public DisassemblyDiagnoser(DisassemblyDiagnoserConfig config) { } }
    public class DisassemblyDiagnoserConfig { public DisassemblyDiagnoserConfig(int maxDepth = 1, bool printSource = false, bool exportHtml = false, bool exportDiff = false) { } }
    public class EventPipeProfiler { public EventPipeProfiler(EventPipeProfile profile = EventPipeProfile.CpuSampling, object providers = null) { } }
}

namespace BenchmarkDotNet.Filters
{
    public class DisjunctionFilter { public DisjunctionFilter(params object[] filters) { } }
    public class NameFilter { public NameFilter(Func<string, bool> predicate) { } }
    public class SimpleFilter { public SimpleFilter(Func<BenchmarkCase, bool> predicate) { } }
}

namespace BenchmarkDotNet.Exporters
{
    public enum HtmlExporter { Default }
    public enum MarkdownExporter { Default, Console, GitHub, StackOverflow, Atlassian }
    public enum RPlotExporter { Default }
}

namespace BenchmarkDotNet.Exporters.Json
{
    public static class JsonExporter
    {
        public static readonly object Default = null, Brief = null, BriefCompressed = null, Full = null, FullCompressed = null;
        public static object Custom(string fileNameSuffix = "", bool indentJson = false, bool excludeMeasurements = false) => null;
    }
}

namespace BenchmarkDotNet.Order
{
    // A class that implements the real one has more members, and still compiles.
    public interface IOrderer { }
}

namespace BenchmarkDotNet.Reports
{
    public class Summary { public BenchmarkReport this[BenchmarkCase benchmark] => null; }
    public class BenchmarkReport { public Statistics ResultStatistics => null; }
    public class Statistics { public double Mean => 0; }

    public class SummaryStyle
    {
        public static readonly SummaryStyle Default = new SummaryStyle();

        public SummaryStyle(
            CultureInfo cultureInfo = null, bool printUnitsInHeader = false, object sizeUnit = null, object timeUnit = null,
            bool printUnitsInContent = true, bool printZeroValuesInContent = false, int maxParameterColumnWidth = 0)
        { }

        public SummaryStyle WithMaxParameterColumnWidth(int width) => this;
        public SummaryStyle WithRatioStyle(Columns.RatioStyle style) => this;
        public SummaryStyle WithSizeUnit(object unit) => this;
        public SummaryStyle WithTimeUnit(object unit) => this;
    }
}

namespace BenchmarkDotNet.Running
{
    public class BenchmarkCase
    {
        public Descriptor Descriptor => null;
        public Job Job => null;
        public ParameterInstances Parameters => null;
    }

    public class Descriptor
    {
        public MethodInfo WorkloadMethod => null;
        public string WorkloadMethodDisplayInfo => "";
    }

    public class ParameterInstances
    {
        public object this[string name] => null;
        public string DisplayInfo => "";
    }

    public class DefaultCategoryDiscoverer { public virtual string[] GetCategories(MethodInfo method) => new string[0]; }
}

namespace BenchmarkDotNet.Extensions { public static class SummaryExtensions { public static bool HasError(this IEnumerable<Summary> summaries) => false; } }
namespace BenchmarkDotNet.Analysers { public enum EnvironmentAnalyser { Default } }
namespace BenchmarkDotNet.Exporters.Csv { public enum CsvExporter { Default } }
namespace BenchmarkDotNet.Toolchains.InProcess { public enum InProcessValidator { DontFailOnError, FailOnError } }
namespace BenchmarkDotNet.Toolchains.InProcess.Emit { public enum InProcessEmitToolchain { Default, Instance } }
namespace BenchmarkDotNet.Toolchains.MonoWasm { public static class WasmToolchain { public static object From(object settings) => null; } }
namespace BenchmarkDotNet.Validators { public enum ExecutionValidator { DontFailOnError, FailOnError } }
namespace Perfolizer.Horology { public enum TimeUnit { Nanosecond, Microsecond, Millisecond, Second } }
namespace Perfolizer.Metrology { public enum SizeUnit { B, KB, MB, GB } }

namespace BenchmarkDotNet.Loggers
{
    public class ConsoleLogger
    {
        public static readonly ConsoleLogger Default = new ConsoleLogger(), Ascii = Default, Unicode = Default;
        public void WriteLine(string text = "") => Console.WriteLine(text);
    }
}

namespace BenchmarkDotNet.Toolchains.DotNetCli
{
    public class NetCoreAppSettings
    {
        public NetCoreAppSettings(string targetFrameworkMoniker, string runtimeFrameworkVersion, string name, string customDotNetCliPath = null) { }
    }
}

// These two come with BenchmarkDotNet's package.
namespace Microsoft.Diagnostics.NETCore.Client { public class EventPipeProvider { public EventPipeProvider(string name, object level, long keywords = 0) { } } }

namespace Microsoft.Diagnostics.Tracing.Parsers
{
    public static class ClrTraceEventParser
    {
        public const string ProviderName = "Microsoft-Windows-DotNETRuntime";
        [Flags] public enum Keywords : long { GC = 1, Loader = 8, Jit = 0x10, NGen = 0x20, JitTracing = 0x1000, Exception = 0x8000 }
    }
}
