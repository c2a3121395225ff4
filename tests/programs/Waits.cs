// Waits of several kinds, beside the idle threads of the pool and of the runtime. Prints how long each took.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

static class Waits
{
    static readonly object gate = new object();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Nap() => Thread.Sleep(300);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Enter()
    {
        lock (gate) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Block() => Task.Delay(300).Wait();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Join(Thread thread) => thread.Join();

    static void Hold(object entered)
    {
        lock (gate)
        {
            ((ManualResetEventSlim)entered).Set();
            Thread.Sleep(300);
        }
        Thread.Sleep(300);
    }

    static void Time(string name, Action action)
    {
        var clock = Stopwatch.StartNew();
        action();
        Console.WriteLine(name + " " + clock.ElapsedMilliseconds * 1000000);
    }

    static void Main()
    {
        Parallel.For(0, 4, _ => Thread.SpinWait(1000));
        Time("Nap", Nap);
        Time("Block", Block);
        var entered = new ManualResetEventSlim();
        var holder = new Thread(Hold);
        holder.Start(entered);
        entered.Wait();
        Time("Enter", Enter);
        Time("Join", () => Join(holder));
    }
}
