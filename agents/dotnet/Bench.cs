// Times [Benchmark] methods on request, by the protocol of docs/bench.md.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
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
            operations = Catalog.Named(Catalog.Attributes(call.Method, "Benchmark").First(), "OperationsPerInvoke") as int? ?? 1;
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
                    ? Harness.Within(SecondsForFirstCall, "it", () => (bench = new Bench(Cases(assembly)[request.Substring(5)]())).Run(1))
                    : null;
                try
                {
                    reply = failure != null ? null :
                        request == "list" ? string.Concat(Cases(assembly).Keys.Select(each => "benchmark " + each + "\n")) + "end" :
                        request.StartsWith("run ", StringComparison.Ordinal) ? bench.Time(long.Parse(request.Split(' ')[1])) : bench.Warm();
                }
                catch (Exception thrown)
                {
                    failure = Harness.Describe(thrown);
                }
                replies.WriteLine(reply ?? "error " + failure.Replace('\n', ' '));
            }
            if (bench != null)
                Case.Run(bench.call.Hooks("GlobalCleanup", bench.target), bench.target);
            Environment.Exit(0);
        }

        // A benchmark whose attributes are wrong keeps its name, and fails when it is asked for.
        static Dictionary<string, Func<Case>> Cases(Assembly assembly)
        {
            var cases = new Dictionary<string, Func<Case>>();
            foreach (MethodInfo method in Catalog.Benchmarks(assembly))
            {
                string own = Names.Qualified(method.ReflectedType) + "." + method.Name;
                try
                {
                    foreach (Case each in Case.Of(method, method.ReflectedType).ToList())
                    {
                        string name = string.Join("/", new[] { own }.Concat(each.Labels)).Replace('\n', ' ').Trim();
                        cases[cases.ContainsKey(name) ? name + " #" + cases.Count : name] = () => each;
                    }
                }
                catch (Exception failure)
                {
                    cases[own] = () => throw failure;
                }
            }
            return cases;
        }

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

        string Time(long count)
        {
            double scale = (double)count / Run(count);
            double[] totals = { scale * ticks * 1e9 / Stopwatch.Frequency, scale * cpu, bytes / callsCounted * count };
            return "took " + string.Join(" ", totals.Select(each => (each / operations).ToString("R", CultureInfo.InvariantCulture)));
        }
    }
}
