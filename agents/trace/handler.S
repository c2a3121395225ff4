/* Where stubs enter the agent; probe/plan.h has the convention. */
    .text

/* The flags are saved by lahf and seto, as popf is slow. The direction flag is left alone: compilers keep it
 * clear. */
    .globl hl_hit_handler
    .hidden hl_hit_handler
    .type hl_hit_handler, @function
hl_hit_handler:
    endbr64
    push %rax
    lahf
    seto %al
    push %rax
    push %rcx
    push %rdx
    push %rsi
    push %r8
    push %r9
    push %r10
    push %r11
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    call hl_take_hit
    leave
    pop %r11
    pop %r10
    pop %r9
    pop %r8
    pop %rsi
    pop %rdx
    pop %rcx
    pop %rax
    add $0x7f, %al /* overflows if al is 1 */
    sahf
    pop %rax
    ret
    .size hl_hit_handler, . - hl_hit_handler

    .globl hl_imitate_stub
    .hidden hl_imitate_stub
    .type hl_imitate_stub, @function
hl_imitate_stub:
    jmp 2f
1:  ret
    .p2align 6
2:  lea -128(%rsp), %rsp
    push %rdi
    push %rsi
    lea 152(%rsp), %rsi
    call *handler_address(%rip)
    pop %rsi
    pop %rdi
    lea 128(%rsp), %rsp
    jmp 1b
    .size hl_imitate_stub, . - hl_imitate_stub

    .section .data.rel.ro, "aw"
    .p2align 3
handler_address:
    .quad hl_hit_handler

    .section .note.GNU-stack, "", @progbits
