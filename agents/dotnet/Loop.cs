// Generates the loop that calls a method a given number of times.
using System;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;

namespace Hotloupe
{
    static class Loop
    {
        // It calls through a delegate, so that the JIT can neither inline the method nor drop its work.
        public static Action<long> Of(MethodInfo method, object target, object[] arguments)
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
                if (Case.SpanElement(local.LocalType) == null)
                    il.Emit(OpCodes.Unbox_Any, local.LocalType);
                else
                    ToSpan(il, local.LocalType);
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

        // A span cannot be boxed, so it arrives as an array.
        static void ToSpan(ILGenerator il, Type span)
        {
            Type array = Case.SpanElement(span).MakeArrayType();
            il.Emit(OpCodes.Castclass, array);
            il.Emit(OpCodes.Newobj, span.GetConstructor(new[] { array }));
        }
    }
}
