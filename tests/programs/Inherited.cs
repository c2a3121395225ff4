// Benchmarks of the less usual kinds. Each throws unless its hooks have run as they should.
using System;
using System.IO;
using System.Threading.Tasks;

public abstract class Shape
{
    protected int sides;

    [Benchmark]
    public int Angle() => 360 / sides;

    [Benchmark]
    public abstract int Corners();
}

public class Square : Shape
{
    [GlobalSetup]
#if NET
    public async ValueTask Draw()
#else
    public async Task Draw()
#endif
    {
        await Task.Delay(300);
        sides = 4;
    }

    [GlobalCleanup]
    public void Wipe() => File.WriteAllText("wiped.txt", "");

    public override int Corners() => sides;
}

public class Unusual
{
    int calls;
    byte[] powder;

    [Benchmark]
    public void Throws() => throw new InvalidOperationException("not today");

    [Benchmark]
    [Arguments(1, 2)]
    public int Miscounted(int one) => one;

    [Benchmark]
    public byte[] Rare() => ++calls % 5000 == 0 ? new byte[500000] : null;

    [Benchmark]
    [Arguments(new[] { 1, 2, 3 }, "abc")]
    public int Spans(ReadOnlySpan<int> numbers, ReadOnlySpan<char> text) => 1 / (numbers.ToArray()[2] + text.ToArray()[2] == 3 + 'c' ? 1 : 0);

    [IterationSetup(Target = nameof(Fire))]
    public void Load()
    {
        System.Threading.Thread.Sleep(10);
        powder = new byte[1000000];
    }

    [Benchmark]
    public void Fire() => powder = powder != null ? (byte[])null : throw new InvalidOperationException("not loaded");
}
