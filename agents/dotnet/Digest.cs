// Sums up a method's IL, so that two builds can tell whether it has changed.
//
// A token is a row number, which moves when something else is added to the assembly. So what a token stands for
// is hashed by name. The numbers in the names that the compiler makes up move too, and are left out.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Text.RegularExpressions;

namespace Hotloupe
{
    class Digest
    {
        const int TwoBytePrefix = 0xfe;

        static readonly Dictionary<short, OpCode> Codes =
            typeof(OpCodes).GetFields().Select(each => (OpCode)each.GetValue(null)).ToDictionary(each => each.Value);
        static readonly Regex MadeUpNumbers = new Regex(@"(?<=[bd]__|\||DisplayClass|<>9__|<>o__)[0-9_]+");

        public int instructions { get; private set; }
        public uint hash { get; private set; } = 2166136261;

        public Digest(MethodBase method)
        {
            MethodBody body = method.GetMethodBody();
            Add(method.MethodImplementationFlags.ToString());
            foreach (ExceptionHandlingClause clause in body.ExceptionHandlingClauses)
                Add(clause.Flags + " " + clause.TryOffset + " " + clause.TryLength + " " + clause.HandlerOffset);
            byte[] il = body.GetILAsByteArray();
            for (int at = 0; at < il.Length; instructions++)
            {
                OpCode code = Codes[il[at] == TwoBytePrefix ? (short)(il[at] << 8 | il[at + 1]) : il[at]];
                at += code.Size;
                int size = OperandSize(code.OperandType, il, at);
                Add(code.Name + (NameOfToken(method, code.OperandType, il, at) ?? Convert.ToBase64String(il, at, size)));
                at += size;
            }
        }

        // FNV-1a, as a string's own hash differs from process to process.
        void Add(string text)
        {
            foreach (char each in text)
                hash = unchecked((hash ^ each) * 16777619);
        }

        static int OperandSize(OperandType type, byte[] il, int at)
        {
            switch (type)
            {
                case OperandType.InlineNone:
                    return 0;
                case OperandType.ShortInlineBrTarget:
                case OperandType.ShortInlineI:
                case OperandType.ShortInlineVar:
                    return 1;
                case OperandType.InlineVar:
                    return 2;
                case OperandType.InlineI8:
                case OperandType.InlineR:
                    return 8;
                case OperandType.InlineSwitch:
                    return 4 + 4 * BitConverter.ToInt32(il, at);
                default:
                    return 4;
            }
        }

        // Null for an operand that is no token, or whose assembly is missing.
        static string NameOfToken(MethodBase method, OperandType type, byte[] il, int at)
        {
            if (type == OperandType.InlineString)
                return method.Module.ResolveString(BitConverter.ToInt32(il, at));
            if (type != OperandType.InlineField && type != OperandType.InlineMethod && type != OperandType.InlineType && type != OperandType.InlineTok)
                return null;
            try
            {
                MemberInfo member = method.Module.ResolveMember(
                    BitConverter.ToInt32(il, at), method.DeclaringType.GetGenericArguments(), Names.TypeArguments(method));
                return MadeUpNumbers.Replace(member.DeclaringType + " " + member, "");
            }
            catch (SystemException)
            {
                return null;
            }
        }
    }
}
