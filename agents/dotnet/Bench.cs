// Times [Benchmark] methods on request, by the protocol of docs/bench.md.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Hotloupe
{
    class Bench
    {
        const int SecondsForFirstCall = 60;
        const int MostMillisecondsToWarm = 10000;
        const int QuietMilliseconds = 200;
        const int CallsToLastTier = 200;
        const int MostMillisecondsOfHooks = 20;
        const int MostMillisecondsProfiled = 5000;
        const int ProcessClock = 2;
        const int Sigterm = 15;
        static readonly IntPtr Ignore = new IntPtr(1);

        readonly Case call;
        readonly object target;
        readonly Action<long> repeat;
        readonly MethodInfo[] before, after;
        readonly int operations;
        readonly IntPtr[] clock = new IntPtr[2];
        long ticks, cpu; // of the last run
        double bytes, callsCounted; // of all runs since warming up, as a method may allocate only now and then

        [DllImport("libc")] static extern int clock_gettime(int clock, [Out] IntPtr[] time);
        [DllImport("libc")] static extern IntPtr signal(int number, IntPtr handler);

        Bench(Case call)
        {
            this.call = call;
            if (call.IsMadeUp)
                throw new Refusal("it has parameters, but no [Arguments]");
            target = call.SetUp();
            repeat = Loop.Of((MethodInfo)call.Method, target, call.Arguments);
            before = call.Hooks("IterationSetup", target);
            after = call.Hooks("IterationCleanup", target);
            operations = Math.Max(1, Catalog.BenchmarkOption(call.Method, "OperationsPerInvoke") as int? ?? 1);
        }

        public static void Serve(Assembly assembly, string requestsPath, string repliesPath)
        {
            var requests = new StreamReader(new FileStream(requestsPath, FileMode.Open, FileAccess.Read, FileShare.ReadWrite));
            var replies = new StreamWriter(new FileStream(repliesPath, FileMode.Open, FileAccess.Write, FileShare.ReadWrite)) { AutoFlush = true };
            // hotloupe ends the requests and signals at once, but then gives a moment for [GlobalCleanup].
            signal(Sigterm, Ignore);
            Bench bench = null;
            for (string request; (request = requests.ReadLine()) != null;)
            {
                string reply = null;
                string failure = request.StartsWith("warm ", StringComparison.Ordinal)
                    ? Harness.Within(SecondsForFirstCall, "it", () => (bench = new Bench(new Suite(assembly)[request.Substring(5)])).Run(1))
                    : null;
                try
                {
                    reply = failure != null ? null :
                        request == "list" ? Lines("benchmark ", new Suite(assembly).Names) :
                        request == "describe" ? Lines("about ", new Suite(assembly).Descriptions) :
                        request.StartsWith("run ", StringComparison.Ordinal) ? bench.Time(long.Parse(request.Split(' ')[1])) : bench.Warm();
                }
                catch (Exception thrown)
                {
                    failure = Harness.Describe(thrown);
                }
                replies.WriteLine(reply ?? "error " + failure.Replace('\n', ' '));
            }
            bench?.CleanUp();
            Environment.Exit(0);
        }

        static string Lines(string word, IEnumerable<string> items) => string.Concat(items.Select(each => word + each + "\n")) + "end";

        // For a profile. `request` is "run COUNT NAME".
        public static void RunAlone(Assembly assembly, string request)
        {
            string[] words = request.Split(new[] { ' ' }, 3);
            var bench = new Bench(new Suite(assembly)[words[2]]);
            bench.Warm();
            bench.RunProfiled(bench.CallsFor(long.Parse(words[1])));
            bench.CleanUp();
            Environment.Exit(0);
        }

        // hotloupe keeps only the samples that have this frame, and so leaves out the warming up.
        [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
        void RunProfiled(long calls)
        {
            for (var spent = Stopwatch.StartNew(); calls > 0 && spent.ElapsedMilliseconds < MostMillisecondsProfiled;)
                calls -= Run(calls);
        }

        void CleanUp() => Case.Run(call.Hooks("GlobalCleanup", target), target);

        // Until the JIT has had nothing to do for a while, and for enough calls to have wanted to.
        string Warm()
        {
            var total = Stopwatch.StartNew();
            long compiled = -1, quietSince = 0, calls = 0, batch = 1;
            while (total.ElapsedMilliseconds < MostMillisecondsToWarm &&
                (total.ElapsedMilliseconds - quietSince < QuietMilliseconds || calls < CallsToLastTier && Runtime.CompiledMethods() > 0))
            {
                long start = total.ElapsedMilliseconds;
                calls += Run(batch);
                batch *= total.ElapsedMilliseconds - start < 5 ? 2 : 1;
                if (compiled != Runtime.CompiledMethods())
                    quietSince = total.ElapsedMilliseconds;
                compiled = Runtime.CompiledMethods();
            }
            bytes = callsCounted = 0;
            return "ready";
        }

        long CpuTime()
        {
            clock_gettime(ProcessClock, clock);
            return clock[0].ToInt64() * 1000000000 + clock[1].ToInt64();
        }

        void Measure(long count)
        {
            long allocated = Runtime.AllocatedBytes();
            cpu -= CpuTime();
            ticks -= Stopwatch.GetTimestamp();
            repeat(count);
            ticks += Stopwatch.GetTimestamp();
            cpu += CpuTime();
            bytes += Runtime.AllocatedBytes() - allocated;
            callsCounted += count;
        }

        // Gives how many calls it made: fewer than `count` where the hooks around each take long.
        long Run(long count)
        {
            ticks = cpu = 0;
            if (before.Length + after.Length == 0)
            {
                Measure(count);
                return count;
            }
            long calls = 0;
            for (var spent = Stopwatch.StartNew(); calls == 0 || calls < count && spent.ElapsedMilliseconds < MostMillisecondsOfHooks; calls++)
            {
                Case.Run(before, target);
                Measure(1);
                Case.Run(after, target);
            }
            return calls;
        }

        long CallsFor(long count) => (count + operations - 1) / operations;

        // `count` is of operations, of which one call may make many.
        string Time(long count)
        {
            double scale = (double)count / operations / Run(CallsFor(count));
            double[] totals = { scale * ticks * 1e9 / Stopwatch.Frequency, scale * cpu, bytes / callsCounted * count / operations };
            return "took " + string.Join(" ", totals.Select(each => each.ToString("R", CultureInfo.InvariantCulture)));
        }
    }
}
