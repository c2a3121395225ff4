// All the benchmarks of an assembly, by name: one for each [Benchmark] and each combination of its values.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;

namespace Hotloupe
{
    class Suite
    {
        // Those of BenchmarkDotNet that would change what is measured, and have no effect here.
        static readonly Regex Unsupported = new Regex(
            "^(Config|Gc(Server|Concurrent|Force)|GenericTypeArguments|(Any|All)CategoriesFilter|OperatingSystems.*Filter|" +
            "MemoryRandomization|InProcess|STAThread)$");

        class Entry
        {
            public string Name;
            public MethodInfo Method;
            public string Values; // the same for the cases of two methods that have the same values
            public Func<Case> Get;
        }

        readonly List<Entry> entries = new List<Entry>();

        // A benchmark whose attributes are wrong keeps its name, and fails when it is asked for.
        public Suite(Assembly assembly)
        {
            var names = new HashSet<string>();
            foreach (MethodInfo method in Catalog.Benchmarks(assembly))
            {
                string own = Hotloupe.Names.Qualified(method.ReflectedType) + "." + method.Name;
                try
                {
                    var values = new HashSet<string>();
                    foreach (Case each in Case.Of(method, method.ReflectedType).ToList())
                    {
                        string labels = string.Concat(each.Labels.Select(label => "/" + label)).Replace('\n', ' ').TrimEnd();
                        entries.Add(new Entry { Name = Unique(names, own + labels), Method = method, Values = Unique(values, labels), Get = () => each });
                    }
                }
                catch (Exception failure)
                {
                    entries.Add(new Entry { Name = Unique(names, own), Method = method, Get = () => throw failure });
                }
            }
        }

        static string Unique(HashSet<string> taken, string name)
        {
            string unique = taken.Contains(name) ? name + " #" + taken.Count : name;
            taken.Add(unique);
            return unique;
        }

        public IEnumerable<string> Names => entries.Select(each => each.Name);

        public Case this[string name] => entries.First(each => each.Name == name).Get();

        // What hotloupe needs to know of each benchmark beside its name, as JSON.
        public IEnumerable<string> Descriptions => entries.Select(each => Json.Of(new
        {
            name = each.Name,
            label = Catalog.BenchmarkOption(each.Method, "Description"),
            baseline = BaselineOf(each)?.Name,
            method = Hotloupe.Names.Instance(each.Method),
            returns_nothing = each.Method.ReturnType == typeof(void),
        }));

        static bool IsBaseline(MethodInfo method) => Catalog.BenchmarkOption(method, "Baseline") as bool? == true;

        static string Categories(MethodInfo method) =>
            string.Join("\n", Catalog.Attributes(method, "BenchmarkCategory").SelectMany(Catalog.Arguments).OrderBy(each => each));

        // A class with several baselines must be grouped by category, whether or not an attribute says so.
        Entry BaselineOf(Entry entry)
        {
            Type type = entry.Method.ReflectedType;
            List<Entry> baselines = entries.Where(each => each.Method.ReflectedType == type && each.Values == entry.Values && IsBaseline(each.Method)).ToList();
            bool isByCategory = baselines.Count > 1 ||
                Catalog.Attributes(type, "GroupBenchmarksBy").SelectMany(Catalog.Arguments).Any(rule => rule.ToString() == "ByCategory");
            return IsBaseline(entry.Method) || entry.Values == null ? null :
                baselines.FirstOrDefault(each => !isByCategory || Categories(each.Method) == Categories(entry.Method));
        }

        // As "[GcServer] on Sums".
        public static IEnumerable<string> IgnoredAttributes(Assembly assembly)
        {
            List<MethodInfo> methods = Catalog.Benchmarks(assembly).ToList();
            var ofAssembly = methods.Count == 0 ? new string[0] : Ignored(assembly.CustomAttributes, "the assembly");
            var ofTypes = methods.SelectMany(each => WithBases(each.ReflectedType)).Distinct()
                .SelectMany(type => Ignored(type.CustomAttributes, Hotloupe.Names.Qualified(type)));
            return ofAssembly.Concat(ofTypes).Concat(methods.SelectMany(each => Ignored(each.CustomAttributes, Hotloupe.Names.Of(each)))).Distinct();
        }

        static IEnumerable<Type> WithBases(Type type) => type == null ? new Type[0] : new[] { type }.Concat(WithBases(type.BaseType));

        static IEnumerable<string> Ignored(IEnumerable<CustomAttributeData> attributes, string place) =>
            attributes.Select(NameIfIgnored).Where(each => each != null).Select(each => "[" + each + "] on " + place);

        static string NameIfIgnored(CustomAttributeData attribute)
        {
            Type type = attribute.AttributeType;
            string name = Regex.Replace(type.Name, "Attribute$", "");
            string[] arguments = attribute.ConstructorArguments.Select(each => Convert.ToString(Catalog.Value(each))).ToArray();
            if (name.EndsWith("Job", StringComparison.Ordinal) && arguments.Contains("ColdStart"))
                return name + "(RunStrategy.ColdStart)";
            if (name == "MonoJob" && attribute.Constructor.GetParameters().Any(each => each.Name == "path"))
                return "MonoJob(name, path)";
            // The package's own attributes are sources of configuration too, but mostly shape its report.
            bool isUsers = type.Assembly != typeof(Suite).Assembly && !type.Assembly.FullName.StartsWith("BenchmarkDotNet", StringComparison.Ordinal);
            bool configures = isUsers && type.GetInterfaces().Any(each => each.Name == "IConfigSource");
            return configures || Unsupported.IsMatch(name) ? name : null;
        }
    }
}
