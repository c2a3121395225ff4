// Allocates in known ways, and prints what the runtime itself has counted.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

struct Point
{
    public long X, Y;
}

class Node
{
    public long A, B, C, D, E, F, G;
}

static class Garbage
{
    static object kept;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Nodes(int count)
    {
        for (int i = 0; i < count; i++) kept = new Node();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Arrays(int count)
    {
        for (int i = 0; i < count; i++) kept = new int[250];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Box(int count)
    {
        for (int i = 0; i < count; i++) kept = new Point { X = i };
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Append(int count)
    {
        string text = "";
        for (int i = 0; i < count; i++) text += "piece";
        kept = text;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Grow(int count)
    {
        var list = new List<long>();
        for (int i = 0; i < count; i++) list.Add(i);
        kept = list;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Buffer(int size) => kept = new byte[size];

    // As many bytes as each fault above, and none of the faults.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Innocent(int count)
    {
        var list = new List<long>();
        list.EnsureCapacity(count);
        kept = list;
        for (int i = 0; i < count / 4; i++) kept = string.Concat("number ", i % 2 == 0 ? "even" : "odd");
    }

    static long Measure(Action<int> action, int count)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        action(count);
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }

    static void Main(string[] words)
    {
        long nodes = 0, arrays = 0;
        for (int round = 0; words[0] == "split" && round < 1000; round++)
        {
            nodes += Measure(Nodes, 9000 + round % 97 * 10);
            arrays += Measure(Arrays, 210);
        }
        for (int round = 0; words[0] == "faults" && round < 300; round++)
        {
            Box(4000);
            Append(160);
            Grow(8000);
            Buffer(130000);
            Innocent(8000);
        }
        GC.Collect(1);
        GC.Collect();
        Console.WriteLine("Nodes " + nodes + "\nArrays " + arrays);
#if NET
        Console.WriteLine("total " + GC.GetTotalAllocatedBytes(true));
        Console.WriteLine("pause " + GC.GetTotalPauseDuration().Ticks * 100);
#endif
        for (int generation = 0; generation <= 2; generation++)
            Console.WriteLine("collections" + generation + " " + GC.CollectionCount(generation));
    }
}
