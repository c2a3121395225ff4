# These run inside the user's program, so never under our sanitizers.
agent_flags = ['-U_FILE_OFFSET_BITS', '-ftls-model=initial-exec', '-fno-builtin-malloc', '-fno-plt',
  '-ffunction-sections', '-fdata-sections']
if cc.get_id() == 'gcc'
  # Events are a few words, for which vectors are slower.
  agent_flags += ['-flto', '-fno-tree-vectorize']
endif
foreach name, agent : {
  'heap': {'sources': files('heap/malloc.c', 'heap/new.c'), 'walkers': 32, 'frames': 4096},
  'timer': {'sources': files('timer/sample.c', 'timer/signals.c', 'timer/threads.c'), 'walkers': 4, 'frames': 65534},
}
  shared_module('hotloupe-' + name,
    agent['sources'] + files('modules.c', 'ring.c', 'rows.c', 'stack.c') + freestanding_sources,
    include_directories: ['.', '../src'],
    c_args: agent_flags + ['-DHL_WALKERS=@0@'.format(agent['walkers']), '-DHL_MOST_FRAMES=@0@'.format(agent['frames'])],
    link_args: agent_flags + ['-Wl,-z,now', '-Wl,-z,defs', '-Wl,--gc-sections'],
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'optimization=2'],
    install: true,
    install_dir: agent_folder,
  )
endforeach

shared_module('hotloupe-jit', files('jit.c'),
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: agent_folder,
)

subdir('dotnet')
