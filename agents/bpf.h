/* Runs a seccomp filter, which is a program in classic BPF, as the kernel would. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

/* The filter's verdict on `call`. A program that the kernel would refuse gives SECCOMP_RET_KILL. */
uint32_t hl_bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call);
