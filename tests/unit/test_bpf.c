/* The agents' interpreter of seccomp filters against the kernel's, on seeded random programs. */
#include "bpf.h"
#include "unit.h"

#include <errno.h>
#include <glib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define BODY_LENGTH 24
#define ADD(program, ...) g_array_append_vals(program, &(struct sock_filter){__VA_ARGS__}, 1)

static void add_random_instruction(GArray *program, GRand *random, int left)
{
    static const guint16 operations[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND,
                                         BPF_OR,  BPF_XOR, BPF_LSH, BPF_RSH};
    static const guint16 tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    guint16 source = g_rand_boolean(random) ? BPF_X : BPF_K;
    guint32 small = (guint32)g_rand_int_range(random, 1, 32);
    guint8 skips[] = {(guint8)g_rand_int_range(random, 0, MIN(left, 3) + 1),
                      (guint8)g_rand_int_range(random, 0, MIN(left, 3) + 1)};
    const struct sock_filter choices[] = {
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(struct seccomp_data, args) + 4 * (small % 12)},
        {BPF_ALU | operations[g_rand_int_range(random, 0, G_N_ELEMENTS(operations))] | source, 0, 0, small},
        {BPF_ALU | operations[g_rand_int_range(random, 0, G_N_ELEMENTS(operations))] | source, 0, 0, small},
        {BPF_JMP | tests[g_rand_int_range(random, 0, G_N_ELEMENTS(tests))] | source, skips[0], skips[1],
         small},
        {BPF_ALU | BPF_DIV | BPF_K, 0, 0, small},
        {BPF_ALU | BPF_NEG},
        {BPF_JMP | BPF_JA, 0, 0, skips[0]},
        {BPF_MISC | (source == BPF_X ? BPF_TAX : BPF_TXA)},
        {source == BPF_X ? BPF_STX : BPF_ST},
        {(source == BPF_X ? BPF_LDX : BPF_LD) | BPF_MEM},
        {BPF_LDX | (source == BPF_X ? BPF_LEN : BPF_IMM), 0, 0, small},
    };
    g_array_append_val(program, choices[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]);
}

/* Allows all but getppid, which fails with an errno that is computed from its arguments. */
static GArray *random_filter(GRand *random)
{
    GArray *program = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));
    ADD(program, BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(struct seccomp_data, nr));
    ADD(program, BPF_JMP | BPF_JEQ | BPF_K, 1, 0, SYS_getppid);
    ADD(program, BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW);
    ADD(program, BPF_ST);
    for (int left = BODY_LENGTH; left-- > 0;)
        add_random_instruction(program, random, left);
    ADD(program, BPF_ALU | BPF_AND | BPF_K, 0, 0, 0x7ff);
    ADD(program, BPF_ALU | BPF_OR | BPF_K, 0, 0, SECCOMP_RET_ERRNO | 0x800);
    ADD(program, BPF_RET | BPF_A);
    return program;
}

static gboolean agrees_with_kernel(GArray *program, GRand *random)
{
    struct sock_fprog filter = {(unsigned short)program->len, (struct sock_filter *)(void *)program->data};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        return FALSE;
    for (int trial = 0; trial < 20; trial++) {
        struct seccomp_data call = {SYS_getppid};
        for (guint i = 0; i < G_N_ELEMENTS(call.args); i++)
            call.args[i] = (guint64)g_rand_int(random) << 32 | (guint32)g_rand_int_range(random, 0, 32);
        syscall(SYS_getppid, call.args[0], call.args[1], call.args[2], call.args[3], call.args[4],
                call.args[5]);
        if (hl_bpf_run(filter.filter, filter.len, &call) != (SECCOMP_RET_ERRNO | (guint32)errno))
            return FALSE;
    }
    return TRUE;
}

static void filters_give_the_kernels_verdicts(void **state)
{
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) program = random_filter(random);
        pid_t child = fork();
        if (child == 0)
            _exit(!agrees_with_kernel(program, random));
        int status = -1;
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(filters_give_the_kernels_verdicts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
