# These run inside the user's program, so never under our sanitizers.
shared_module('hotloupe-heap',
  files('heap/malloc.c', 'heap/new.c', 'modules.c', 'ring.c', 'stack.c') + freestanding_sources,
  include_directories: ['.', '../src'],
  c_args: ['-U_FILE_OFFSET_BITS', '-ftls-model=initial-exec', '-fno-builtin-malloc', '-fno-plt', '-ffunction-sections', '-fdata-sections'],
  link_args: ['-Wl,-z,now', '-Wl,-z,defs', '-Wl,--gc-sections'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'optimization=2'],
  install: true,
  install_dir: agent_folder,
)

shared_module('hotloupe-jit', files('jit.c'),
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: agent_folder,
)

subdir('dotnet')
