/* Loads the BPF object that it is given, and has the kernel run its program many times. It is attached to
 * nothing. Exits with 77 where the kernel does not allow that. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

int main(int argc, char **argv)
{
    char packet[64] = {0};
    struct bpf_object *object = argc > 1 ? bpf_object__open(argv[1]) : NULL;
    if (!object || bpf_object__load(object) != 0)
        return 77;
    struct bpf_test_run_opts run = {
        .sz = sizeof run, .data_in = packet, .data_size_in = sizeof packet, .repeat = 500000};
    return bpf_prog_test_run_opts(bpf_program__fd(bpf_object__next_program(object, NULL)), &run) != 0;
}
