// BenchmarkDotNet's attributes for baselines, operations, labels, targeted set-ups and sources in other types.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Configs;

public static class Work
{
    public static IEnumerable<int> Sizes => new[] { 1000, 2000 };

    public static IEnumerable<object> Words() => new[] { "one" };

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Spin(long x, int steps)
    {
        for (int i = 0; i < steps; i++) x = x * 31 + (x >> 7);
        return x;
    }
}

public class Thrice
{
    [ParamsSource(typeof(Work), nameof(Work.Sizes))]
    public int Size;

    [Benchmark(Description = "three times <as> much")]
    public long Three() => Work.Spin(Size, 3 * Size);

    [Benchmark(Baseline = true)]
    public long One() => Work.Spin(Size, Size);
}

[GroupBenchmarksBy(BenchmarkLogicalGroupRule.ByCategory)]
public class Grouped
{
    [Benchmark(Baseline = true), BenchmarkCategory("short")] public long Short() => Work.Spin(1, 100);
    [Benchmark, BenchmarkCategory("short")] public long AlsoShort() => Work.Spin(1, 100);
    [Benchmark(Baseline = true), BenchmarkCategory("long")] public long Long() => Work.Spin(1, 900);
    [Benchmark, BenchmarkCategory("long")] public long AlsoLong() => Work.Spin(1, 900);
    [Benchmark, BenchmarkCategory("other")] public long Alone() => Work.Spin(1, 100);
}

public class Operations
{
    public static object Kept;

    [Benchmark(Baseline = true)]
    public long Whole() => Work.Spin(1, 10000);

    [Benchmark(OperationsPerInvoke = 10000)]
    public long Each()
    {
        Kept = new byte[80000 - 24];
        return Work.Spin(1, 1000000) / 100;
    }
}

// Each benchmark throws unless it got its own set-up, and no other.
public class Targets
{
    string calls = "";

    [GlobalSetup] public void ForOthers() => calls += "general";
    [GlobalSetup(Target = "First, Second")] public void ForTwo() => calls += "two";
    [GlobalSetup(Targets = new[] { nameof(Third) })] public void ForOne() => calls += "one";

    int Expect(string expected) => calls == expected ? calls.Length : throw new Exception("got " + calls);

    [Benchmark] public int Second() => Expect("two");
    [Benchmark] public int Other() => Expect("general");

    [Benchmark, ArgumentsSource(typeof(Work), nameof(Work.Words))]
    public int Third(string word) => Expect(word);
}

public class Emptied
{
    double input = 2;
    int counter;

    [Benchmark]
    public void Dropped()
    {
        int sum = 0;
        for (int i = 0; i < 1000; i++) sum += i * i;
    }

    [Benchmark] public double Folded() => Math.Sqrt(2.0) * 3;
    [Benchmark] public double Kept() => Math.Sqrt(input);
    [Benchmark] public void Counted() => counter++;
}
