// heavy does three times the work of light.
public class Split {
    static int heavy(int x) {
        for (int i = 0; i < 3000000; i++)
            x = (x ^ (x >>> 15)) * 0x2545f491;
        return x;
    }

    static int light(int x) {
        for (int i = 0; i < 1000000; i++)
            x = (x ^ (x >>> 15)) * 0x2545f491;
        return x;
    }

    public static void main(String[] words) {
        int x = 1;
        for (int round = 0; round < 300; round++)
            x = light(heavy(x));
        System.out.println(x);
    }
}
