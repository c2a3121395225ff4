// Where .NET put a method's code: from its own trace of JIT events, and the assembly's portable PDB.
#if NET
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Hotloupe
{
    static class Runtime
    {
        const int MethodLoadEvent = 143;
        const int NativeMapEvent = 190;
        const int PollsForTrace = 250;

        // The tiers after which the JIT compiles no further, as a load event numbers them.
        static readonly int[] FinalTiers = { 1, 2, 4 };

        static MetadataReaderProvider symbols;
        static bool hasSoughtSymbols;

        class Load
        {
            public long Method;
            public int Tier;
            public bool HasMap; // from machine code to IL, which hotloupe reads for the lines
            public Code Code;
        }

        public static List<Line> SourceLines(MethodBase method)
        {
            if (!hasSoughtSymbols)
            {
                hasSoughtSymbols = true;
                string path = method.Module.Assembly.Location;
                using (var image = new PEReader(File.OpenRead(path)))
                    image.TryOpenAssociatedPortablePdb(path, each => File.Exists(each) ? File.OpenRead(each) : null, out symbols, out _);
            }
            if (symbols == null)
                return new List<Line>();
            MetadataReader reader = symbols.GetMetadataReader();
            return reader.GetMethodDebugInformation(MetadataTokens.MethodDefinitionHandle(method.MetadataToken)).GetSequencePoints()
                .Where(point => !point.IsHidden)
                .Select(point => new Line { offset = point.Offset, file = reader.GetString(reader.GetDocument(point.Document).Name), line = point.StartLine })
                .ToList();
        }

        public static long CompiledMethods() => System.Runtime.JitInfo.GetCompiledMethodCount();

        public static long AllocatedBytes() => GC.GetTotalAllocatedBytes(true);

        public static bool IsFinal(MethodBase method) => Loads(method).Any(each => FinalTiers.Contains(each.Tier) && each.HasMap);

        public static IEnumerable<Code> Compile(MethodBase method)
        {
            Type[] types = method.DeclaringType.GetGenericArguments().Concat(Names.TypeArguments(method)).ToArray();
            method.MethodHandle.GetFunctionPointer(); // a virtual method is prepared only once it has an entry
            RuntimeHelpers.PrepareMethod(method.MethodHandle, types.Select(each => each.TypeHandle).ToArray());
            for (int poll = 0; poll < PollsForTrace && !IsFinal(method); poll++)
                Thread.Sleep(20);
            return Loads(method).Select(each => each.Code);
        }

        // The stubs through which methods are called before they are compiled.
        public static Dictionary<long, string> Entries(MethodBase method)
        {
            var entries = new Dictionary<long, string>();
            Type throwers = typeof(object).Assembly.GetType("Internal.Runtime.CompilerHelpers.ThrowHelpers");
            foreach (MethodInfo each in throwers?.GetMethods(Catalog.Any & ~BindingFlags.Instance) ?? new MethodInfo[0])
                entries[each.MethodHandle.GetFunctionPointer().ToInt64()] = "ThrowHelpers." + each.Name;
            byte[] il = method.GetMethodBody().GetILAsByteArray();
            // Bytes that only look like call, callvirt or newobj name no method, or one that does no harm here.
            for (int at = 0; at + 5 <= il.Length; at++)
            {
                try
                {
                    if (il[at] != 0x28 && il[at] != 0x6f && il[at] != 0x73)
                        continue;
                    MethodBase callee = method.Module.ResolveMethod(
                        BitConverter.ToInt32(il, at + 1), method.DeclaringType.GetGenericArguments(), Names.TypeArguments(method));
                    entries[callee.MethodHandle.GetFunctionPointer().ToInt64()] = Names.Of(callee);
                }
                catch (SystemException)
                {
                }
            }
            return entries;
        }

        static List<Load> Loads(MethodBase method)
        {
            var loads = new List<Load>();
            string path = Environment.GetEnvironmentVariable("DOTNET_EventPipeOutputPath").Replace("{pid}", Environment.ProcessId.ToString());
            foreach (var (id, payload) in NetTrace.Read(path))
            {
                if (id != MethodLoadEvent && id != NativeMapEvent)
                    continue;
                long handle = payload.ReadInt64();
                payload.ReadInt64();
                Load last = loads.LastOrDefault(each => each.Method == handle);
                if (id == MethodLoadEvent)
                    ReadLoad(payload, handle, method, loads);
                else if (last != null)
                    last.HasMap = true;
            }
            // Code that reference types share has another handle than any of its instances.
            long own = method.MethodHandle.Value.ToInt64();
            long wanted = loads.Count == 0 || loads.Any(each => each.Method == own) ? own : loads.Last().Method;
            return loads.Where(each => each.Method == wanted).ToList();
        }

        static void ReadLoad(BinaryReader payload, long handle, MethodBase method, List<Load> loads)
        {
            var code = new Code { start = payload.ReadInt64(), size = payload.ReadInt32() };
            int token = payload.ReadInt32();
            int tier = payload.ReadInt32() >> 7 & 7;
            if (token == method.MetadataToken && NetTrace.ReadText(payload).Contains(method.DeclaringType.Name) &&
                NetTrace.ReadText(payload) == method.Name)
                loads.Add(new Load { Method = handle, Tier = tier, Code = code });
        }
    }
}
#endif
