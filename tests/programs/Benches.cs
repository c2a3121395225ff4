// Spin takes time in proportion to Size, and Allocate takes Size bytes and an array's header.
using System.Diagnostics;
using System.Threading.Tasks;
using BenchmarkDotNet.Attributes;

public class Sized
{
    [Params(1000, 4000)]
    public static int Size;
}

[MemoryDiagnoser]
public class Benches : Sized
{
    ulong seed;

    [GlobalSetup]
    public void Sow() => seed = 1;

    [Benchmark]
    public ulong Spin()
    {
        ulong x = 1 / seed;
        for (int i = 0; i < Size; i++)
            x = (x ^ x >> 29) * 0x2545f491;
        return x;
    }

    [Benchmark]
    public byte[] Allocate() => new byte[Size];
}

public class Others
{
    [Benchmark]
    [Arguments(2)]
    public async Task Waits(int milliseconds) => await Task.Delay(milliseconds);

    // Its time does not depend on the core's speed, which changes from one race to the next.
    [Benchmark]
    [Arguments(50), Arguments(100)]
    public void Busy(int microseconds)
    {
        long end = Stopwatch.GetTimestamp() + microseconds * Stopwatch.Frequency / 1000000;
        while (Stopwatch.GetTimestamp() < end) { }
    }

    [Benchmark]
    public static void Throws() => throw new System.InvalidOperationException("not today");
}
