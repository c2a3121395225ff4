// Times [Benchmark] methods on request, by the protocol of docs/bench.md.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;

namespace Hotloupe
{
    class Bench
    {
        const int SecondsForFirstCall = 60;
        const int MostMillisecondsToWarm = 10000;
        const int QuietMilliseconds = 200;
        const int CallsToLastTier = 200;
        const int MostCallsCounted = 1024;
        const int ProcessClock = 2;

        readonly Case call;
        readonly object target;
        readonly Action<long> repeat;
        readonly int operations;
        readonly IntPtr[] clock = new IntPtr[2];
        double bytesForCall;

        [DllImport("libc")] static extern int clock_gettime(int clock, [Out] IntPtr[] time);

        Bench(Case call)
        {
            this.call = call;
            if (call.IsMadeUp)
                throw new Refusal("it has parameters, but no [Arguments]");
            if (call.Method.DeclaringType.GetMethods().Any(each => Catalog.Attributes(each, "IterationSetup").Any()))
                throw new Refusal("hotloupe does not run [IterationSetup]");
            target = call.SetUp();
            repeat = MakeLoop((MethodInfo)call.Method, target, call.Arguments);
            operations = Catalog.Named(Catalog.Attributes(call.Method, "Benchmark").First(), "OperationsPerInvoke") as int? ?? 1;
        }

        public static void Serve(Assembly assembly, string requestsPath, string repliesPath)
        {
            var requests = new StreamReader(new FileStream(requestsPath, FileMode.Open, FileAccess.Read, FileShare.ReadWrite));
            var replies = new StreamWriter(new FileStream(repliesPath, FileMode.Open, FileAccess.Write, FileShare.ReadWrite)) { AutoFlush = true };
            Bench bench = null;
            for (string request; (request = requests.ReadLine()) != null;)
            {
                string reply = null;
                string failure = request.StartsWith("warm ", StringComparison.Ordinal)
                    ? Harness.Within(SecondsForFirstCall, "it", () => (bench = new Bench(Cases(assembly)[request.Substring(5)])).repeat(1))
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
            bench?.call.RunHooks("GlobalCleanup", bench.target);
            Environment.Exit(0);
        }

        static Dictionary<string, Case> Cases(Assembly assembly)
        {
            var cases = new Dictionary<string, Case>();
            foreach (Case each in Catalog.Methods(assembly).Where(Catalog.IsBenchmark).SelectMany(Case.Of))
            {
                string name = string.Join("/", new[] { Names.Of(each.Method) }.Concat(each.Labels)).Replace('\n', ' ').Trim();
                cases[cases.ContainsKey(name) ? name + " #" + cases.Count : name] = each;
            }
            return cases;
        }

        // The loop calls through a delegate, so that the JIT can neither inline the method nor drop its work.
        static Action<long> MakeLoop(MethodInfo method, object target, object[] arguments)
        {
            Type[] types = method.GetParameters().Select(each => each.ParameterType).ToArray();
            Type kind = Expression.GetDelegateType(types.Concat(new[] { method.ReturnType }).ToArray());
            object[] values = arguments.Concat(new[] { method.IsStatic ? method.CreateDelegate(kind) : method.CreateDelegate(kind, target) }).ToArray();
            var loop = new DynamicMethod("Loop", null, new[] { typeof(object[]), typeof(long) }, method.Module, true);
            ILGenerator il = loop.GetILGenerator();
            LocalBuilder[] locals = types.Concat(new[] { kind }).Select(each => il.DeclareLocal(each.IsByRef ? each.GetElementType() : each)).ToArray();
            foreach (LocalBuilder local in locals)
            {
                il.Emit(OpCodes.Ldarg_0);
                il.Emit(OpCodes.Ldc_I4, local.LocalIndex);
                il.Emit(OpCodes.Ldelem_Ref);
                il.Emit(OpCodes.Unbox_Any, local.LocalType);
                il.Emit(OpCodes.Stloc, local);
            }
            Label top = il.DefineLabel();
            il.MarkLabel(top);
            il.Emit(OpCodes.Ldloc, locals.Last());
            for (int i = 0; i < types.Length; i++)
                il.Emit(types[i].IsByRef ? OpCodes.Ldloca : OpCodes.Ldloc, locals[i]);
            il.Emit(OpCodes.Callvirt, kind.GetMethod("Invoke"));
            MethodInfo awaiter = method.ReturnType.GetMethod("GetAwaiter", Type.EmptyTypes);
            Type result = awaiter == null ? method.ReturnType : CallOn(il, CallOn(il, method.ReturnType, "GetAwaiter"), "GetResult");
            if (result != typeof(void))
                il.Emit(OpCodes.Pop);
            il.Emit(OpCodes.Ldarg_1);
            il.Emit(OpCodes.Ldc_I8, 1L);
            il.Emit(OpCodes.Sub);
            il.Emit(OpCodes.Dup);
            il.Emit(OpCodes.Starg_S, (byte)1);
            il.Emit(OpCodes.Ldc_I8, 0L);
            il.Emit(OpCodes.Bgt, top);
            il.Emit(OpCodes.Ret);
            return (Action<long>)loop.CreateDelegate(typeof(Action<long>), values);
        }

        // Calls a method of the value on the stack, and gives the type of what that leaves there.
        static Type CallOn(ILGenerator il, Type type, string name)
        {
            MethodInfo method = type.GetMethod(name, Type.EmptyTypes);
            LocalBuilder value = il.DeclareLocal(type);
            il.Emit(OpCodes.Stloc, value);
            il.Emit(type.IsValueType ? OpCodes.Ldloca : OpCodes.Ldloc, value);
            il.Emit(type.IsValueType ? OpCodes.Call : OpCodes.Callvirt, method);
            return method.ReturnType;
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
                repeat(batch);
                calls += batch;
                batch *= total.ElapsedMilliseconds - start < 5 ? 2 : 1;
                if (compiled != Runtime.CompiledMethods())
                    quietSince = total.ElapsedMilliseconds;
                compiled = Runtime.CompiledMethods();
            }
            bytesForCall = CountBytes(Math.Min(batch, MostCallsCounted));
            return "ready";
        }

        // In calls that no collection interrupts: across one, Mono's counter is wrong.
        double CountBytes(long calls)
        {
            GC.Collect();
            int collections = GC.CollectionCount(0);
            long before = Runtime.AllocatedBytes();
            repeat(calls);
            double bytes = Runtime.AllocatedBytes() - before;
            return GC.CollectionCount(0) == collections ? bytes / calls : calls > 1 ? CountBytes((calls + 3) / 4) : Runtime.CountsAcrossCollections ? bytes : double.NaN;
        }

        long CpuTime()
        {
            clock_gettime(ProcessClock, clock);
            return clock[0].ToInt64() * 1000000000 + clock[1].ToInt64();
        }

        string Time(long count)
        {
            long cpu = CpuTime();
            long ticks = Stopwatch.GetTimestamp();
            repeat(count);
            ticks = Stopwatch.GetTimestamp() - ticks;
            cpu = CpuTime() - cpu;
            double[] totals = { ticks * 1e9 / Stopwatch.Frequency, cpu, bytesForCall * count };
            return "took " + string.Join(" ", totals.Select(each => (each / operations).ToString("R", CultureInfo.InvariantCulture)));
        }
    }
}
