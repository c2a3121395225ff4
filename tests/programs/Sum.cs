[DisassemblyDiagnoser(printAsm: true, printSource: true)]
[DryCoreJob, DryMonoJob, DryClrJob(Platform.X86)]
public class Sums
{
    private int[] values;

    [GlobalSetup]
    public void Fill() => values = Enumerable.Range(0, 64).ToArray();

    [Benchmark]
    public double Sum()
    {
        double total = 0;
        for (int i = 0; i < 64; i++)
            total += values[i];
        return total;
    }
}
