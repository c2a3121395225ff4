// Runs inside a .NET or Mono runtime, beside the user's assembly. src/target/dotnet/ starts it:
//
//   ASSEMBLY                                     serves `hotloupe bench`
//   ASSEMBLY --request 'run COUNT NAME'          runs one benchmark, for a profile
//   ASSEMBLY list|digest REPORT                  its methods and jobs; `digest` also sums up their IL
//   ASSEMBLY run|compile REPORT METHOD TYPES     has the JIT compile a method, and says where the code is
//
// Given a REPORT, it writes JSON there and then waits to be killed, so that its memory can be read.
// The language is C# 7.0, which Mono's compiler knows too.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Threading;

namespace Hotloupe
{
    // What the user must be told; not a fault of the harness.
    class Refusal : Exception
    {
        public Refusal(string message) : base(message) { }
    }

    // From `offset` on, in IL or in machine code.
    class Line
    {
        public int offset { get; set; }
        public string file { get; set; }
        public int line { get; set; }
    }

    // One compilation of a method.
    class Code
    {
        public long start { get; set; }
        public int size { get; set; }
        public List<Line> lines { get; set; } = new List<Line>();
    }

    static class Harness
    {
        const int SecondsToSetUp = 30;
        const int SecondsForCall = 5;
        const int SecondsToOptimise = 15;

        [DllImport("libc")] static extern int fflush(IntPtr stream);

        static void Main(string[] words)
        {
            if (words.Length == 1)
                Bench.Serve(Load(words[0]), Environment.GetEnvironmentVariable("HOTLOUPE_REQUESTS"), Environment.GetEnvironmentVariable("HOTLOUPE_REPLIES"));
            if (words[1] == "--request")
                Bench.RunAlone(Load(words[0]), words[2]);
            string report;
            try
            {
                Assembly assembly = Load(words[0]);
                report = Json.Of(words[1] == "list" || words[1] == "digest" ? List(assembly, words[1] == "digest") : Compile(Catalog.Find(assembly, words[3], words[4]), words[1] == "run"));
            }
            catch (Exception failure)
            {
                report = Json.Of(new { error = Describe(failure) });
            }
            fflush(IntPtr.Zero); // the runtime's own logs
            File.WriteAllText(words[2] + ".new", report);
            File.Move(words[2] + ".new", words[2]);
            Thread.Sleep(Timeout.Infinite);
        }

        // A runtime will not load its core library again, and for its other libraries may take its own, whatever the path.
        static Assembly Load(string path)
        {
            string name = AssemblyName.GetAssemblyName(path).Name;
            Assembly core = typeof(object).Assembly;
            Assembly assembly = name == core.GetName().Name ? core : Assembly.LoadFrom(path);
            if (assembly.Location != path && !File.ReadAllBytes(assembly.Location).SequenceEqual(File.ReadAllBytes(path)))
                throw new Refusal("this runtime would use its own " + name + ", " + assembly.Location + "\nname that file, or with --runtime the runtime that has this one");
            return assembly;
        }

        public static string Describe(Exception failure)
        {
            while ((failure is TargetInvocationException || failure is TypeInitializationException) && failure.InnerException != null)
                failure = failure.InnerException;
            return failure is Refusal ? failure.Message : "it threw " + failure.GetType().Name + ": " + failure.Message;
        }

        static object List(Assembly assembly, bool withDigests) => new
        {
            jobs = Catalog.Jobs(assembly),
            ignored = Suite.IgnoredAttributes(assembly),
            methods = Catalog.Methods(assembly).Select(method =>
            {
                List<Line> lines = Runtime.SourceLines(Catalog.Body(method)).Where(each => each.line > 0).OrderBy(each => each.line).ToList();
                return new
                {
                    name = Names.Of(method),
                    signature = Names.Signature(method),
                    instance = Names.Instance(method),
                    compiled = method.DeclaringType.FullName + "::" + method.Name,
                    digest = withDigests ? new Digest(method) : null,
                    benchmark = Catalog.IsBenchmark(method),
                    first = lines.FirstOrDefault(),
                    last = lines.LastOrDefault(),
                };
            }),
        };

        static object Compile(MethodBase method, bool runs)
        {
            MethodBase body = Catalog.Body(method);
            Case call = null;
            Action once = null;
            if (runs)
            {
                string obstacle = Within(SecondsToSetUp, "its setup", () => once = (call = Case.Of(method, Catalog.Owner(method)).First()).Caller(call.SetUp())) ??
                    Within(SecondsForCall, "it", once) ?? Heat(body, once);
                if (obstacle != null)
                    return new { obstacle };
            }
            return new
            {
                instance = Names.Instance(method) + (body == method ? "" : " {state machine: MoveNext}"),
                made_up = runs && call.IsMadeUp,
                code = Runtime.Compile(body),
                entries = Runtime.Entries(body).Select(each => new { start = each.Key, name = each.Value }),
            };
        }

        // Gives why the action did not end well, or null.
        public static string Within(int seconds, string subject, Action action)
        {
            string obstacle = null;
            var thread = new Thread(() =>
            {
                try
                {
                    action();
                }
                catch (Exception failure)
                {
                    obstacle = Describe(failure);
                }
            }, 16 << 20);
            thread.Start();
            return thread.Join(seconds * 1000) ? obstacle : subject + " did not return within " + seconds + " s";
        }

        // Calls the method until the runtime has compiled it for the last time.
        static string Heat(MethodBase method, Action once) => Within(SecondsToOptimise + SecondsForCall, "it", () =>
        {
            for (var clock = Stopwatch.StartNew(); !Runtime.IsFinal(method);)
            {
                if (clock.Elapsed.TotalSeconds > SecondsToOptimise)
                    throw new Refusal("after " + SecondsToOptimise + " s of calls the runtime had not yet optimised it");
                for (long end = clock.ElapsedMilliseconds + 30; clock.ElapsedMilliseconds < end;)
                    once();
            }
        });
    }
}
