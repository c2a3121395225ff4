// One way to call a method: values for its class's [Params], and its arguments.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace Hotloupe
{
    class Case
    {
        const int MadeUpLength = 64;
        const int MadeUpNumber = 8;

        public MethodBase Method;
        public bool IsMadeUp;
        public object[] Arguments;
        KeyValuePair<MemberInfo, object>[] parameters = { };

        public IEnumerable<string> Labels =>
            parameters.Select(each => each.Value).Concat(Arguments).Select(each => Convert.ToString(each ?? "null", CultureInfo.InvariantCulture));

        // Every combination, the first values first.
        public static IEnumerable<Case> Of(MethodBase method)
        {
            Type type = method.DeclaringType;
            var given = Catalog.Attributes(method, "Arguments").Select(Values)
                .Concat(Source(method, "ArgumentsSource").Select(each => each as object[] ?? new[] { each })).ToList();
            bool isMadeUp = given.Count == 0 && method.GetParameters().Length > 0;
            if (given.Count == 0)
                given.Add(method.GetParameters().Select(each => MakeUp(each.ParameterType)).ToArray());
            var cases = given.Select(each => new Case { Method = method, Arguments = Fit(method, each), IsMadeUp = isMadeUp });
            foreach (MemberInfo member in type.GetMembers(Catalog.Any | BindingFlags.FlattenHierarchy))
            {
                var values = Catalog.Attributes(member, "Params").SelectMany(Values).Concat(Source(member, "ParamsSource")).ToList();
                if (values.Count > 0)
                    cases = cases.SelectMany(each => values.Select(value => each.With(member, value)));
            }
            return cases;
        }

        Case With(MemberInfo member, object value)
        {
            var copy = (Case)MemberwiseClone();
            copy.parameters = parameters.Concat(new[] { new KeyValuePair<MemberInfo, object>(member, value) }).ToArray();
            return copy;
        }

        static object[] Values(CustomAttributeData attribute)
        {
            object value = Catalog.Value(attribute.ConstructorArguments[0]);
            return value as object[] ?? new[] { value };
        }

        static IEnumerable<object> Source(MemberInfo member, string attribute) =>
            Catalog.Attributes(member, attribute).SelectMany(each =>
            {
                Type type = member.ReflectedType;
                var name = (string)Values(each)[0];
                MethodInfo source = type.GetMethod(name, Catalog.Any) ?? type.GetMethod("get_" + name, Catalog.Any);
                if (source == null)
                    throw new Refusal(type.Name + " has no method or property " + name);
                return ((IEnumerable)source.Invoke(source.IsStatic ? null : Create(type), null)).Cast<object>();
            });

        static object[] Fit(MethodBase method, object[] values)
        {
            ParameterInfo[] wanted = method.GetParameters();
            if (wanted.Length != values.Length)
                throw new Refusal("it takes " + wanted.Length + " arguments, and its attribute gives " + values.Length);
            return values.Select((value, i) => Fit(wanted[i].ParameterType, value)).ToArray();
        }

        static object Fit(Type type, object value)
        {
            if (type.IsArray && value is object[] && !type.IsInstanceOfType(value))
            {
                var array = Array.CreateInstance(type.GetElementType(), ((object[])value).Length);
                Array.Copy((object[])value, array, array.Length);
                return array;
            }
            return type.IsPrimitive || type == typeof(decimal) ? Convert.ChangeType(value, type, CultureInfo.InvariantCulture) : value;
        }

        // Never a pointer, a delegate or anything else through which a guess could do harm.
        static object MakeUp(Type type)
        {
            if (type.IsByRef)
                return MakeUp(type.GetElementType());
            if (type == typeof(IntPtr) || type == typeof(UIntPtr) || type.IsPointer || type == typeof(string) || IsByRefLike(type))
                throw new Refusal("nothing gives its " + Names.Short(type) + " a value, as [Arguments] would");
            if (type.IsPrimitive || type == typeof(decimal))
                return Fit(type, MadeUpNumber);
            if (!type.IsArray || type.GetArrayRank() > 1)
                return Create(type);
            var array = Array.CreateInstance(type.GetElementType(), MadeUpLength);
            for (int i = 0; i < MadeUpLength; i++)
                array.SetValue(MakeUp(type.GetElementType()), i);
            return array;
        }

        static bool IsByRefLike(Type type) => Catalog.Attributes(type, "IsByRefLike").Any();

        static object Create(Type type)
        {
            if (IsByRefLike(type) || type.IsAbstract || (!type.IsValueType && type.GetConstructor(Catalog.Any & ~BindingFlags.Static, null, Type.EmptyTypes, null) == null))
                throw new Refusal("no " + Names.Short(type) + " can be made without arguments");
            return Activator.CreateInstance(type, true);
        }

        // Gives the object to call the method on, after [GlobalSetup]; null if nothing needs one.
        public object SetUp()
        {
            Type type = Method.DeclaringType;
            if (Method.IsConstructor || Method.Name == ".cctor" || Method == type.Assembly.EntryPoint)
                throw new Refusal(Method is MethodInfo ? "it is the program's entry" : "it is a constructor");
            if (IsByRefLike(((MethodInfo)Method).ReturnType))
                throw new Refusal("it returns a ref struct");
            object target = Method.IsStatic && !Catalog.IsBenchmark(Method) || type.IsAbstract && type.IsSealed ? null : Create(type);
            foreach (var each in parameters)
            {
                var field = each.Key as FieldInfo;
                var property = each.Key as PropertyInfo;
                if (field != null && (field.IsStatic || target != null))
                    field.SetValue(target, Fit(field.FieldType, each.Value));
                else if (property != null && (property.SetMethod.IsStatic || target != null))
                    property.SetValue(target, Fit(property.PropertyType, each.Value));
            }
            RunHooks("GlobalSetup", target);
            return target;
        }

        public void RunHooks(string attribute, object target)
        {
            foreach (MethodInfo hook in Method.DeclaringType.GetMethods(Catalog.Any | BindingFlags.FlattenHierarchy))
                if ((hook.IsStatic || target != null) && Catalog.Attributes(hook, attribute).Any(AppliesHere))
                    Await(hook.Invoke(target, null));
        }

        // By name, as Mono has no ValueTask.
        static void Await(object result)
        {
            object task = result?.GetType().GetMethod("AsTask", Type.EmptyTypes)?.Invoke(result, null) ?? result;
            (task as System.Threading.Tasks.Task)?.GetAwaiter().GetResult();
        }

        bool AppliesHere(CustomAttributeData hook)
        {
            object one = Catalog.Named(hook, "Target");
            object[] targets = one != null ? new[] { one } : Catalog.Named(hook, "Targets") as object[];
            return targets == null || targets.Contains(Method.Name);
        }
    }
}
