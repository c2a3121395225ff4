/* Where the stub of an allocator's entry point leads; probe/plan.h has the convention.
 *
 * The handler calls diverted.c, then the function itself, and then diverted.c again. A compiler that sees both a
 * function and its caller may keep values in any register that the function leaves alone. So the function gets
 * all registers as its caller left them, and the caller gets them as the function left them. */
#include "heap/place.h"

/* The frame, from the stack pointer up: the vector registers, and then an HlDivertedCall. */
#define CALL 256
#define FRAME_SIZE 448

/* Above the frame pointer. */
#define REST_OF_FUNCTION 8
#define SAVED_RAX 16

.macro save_registers
    .set offset, CALL
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11
    mov %\register, offset(%rsp)
    .set offset, offset + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\number, 16 * \number(%rsp)
    .endr
.endm

.macro restore_registers
    .set offset, CALL
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11
    mov offset(%rsp), %\register
    .set offset, offset + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps 16 * \number(%rsp), %xmm\number
    .endr
.endm

.macro tell function
    save_registers
    lea CALL(%rsp), %rdi
    mov %rbp, %rsi
    call \function
    restore_registers
.endm

    .text
    .globl hl_diversion_handler
    .hidden hl_diversion_handler
    .type hl_diversion_handler, @function
hl_diversion_handler:
    .cfi_startproc
    .cfi_personality 0x1b, hl_leave_by_exception /* a 32-bit distance */
    .cfi_def_cfa_offset 24
    endbr64
    push %rax
    .cfi_def_cfa_offset 32
    mov hl_place@gottpoff(%rip), %rax
    cmpl $HL_IN_ALLOCATOR, %fs:(%rax)
    jne 1f

    /* The allocator calls itself. What was pushed stays safe in the red zone. */
    mov 8(%rsp), %rax
    add $24, %rsp
    .cfi_def_cfa_offset 8
    jmp *-24(%rsp)

1:  .cfi_def_cfa_offset 32
    push %rbp
    .cfi_def_cfa_offset 40
    .cfi_offset %rbp, -40
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $FRAME_SIZE, %rsp
    and $-16, %rsp
    mov SAVED_RAX(%rbp), %rax
    tell hl_begin_diverted_call
    call *REST_OF_FUNCTION(%rbp)
    tell hl_end_diverted_call
    leave
    .cfi_def_cfa %rsp, 32
    .cfi_restore %rbp
    add $24, %rsp
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size hl_diversion_handler, . - hl_diversion_handler

    .section .note.GNU-stack, "", @progbits
