freestanding_sources += files(
  'aarch64.c',
  'arch.c',
  'arm.c',
  'bpf.c',
  'powerpc.c',
  'riscv.c',
  'x86.c',
)
