# These run inside the user's program, so never under our sanitizers. They must also load under musl, which
# lacks the functions that hardening flags make a compiler call.
agent_flags = ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE', '-fno-stack-protector', '-ftls-model=initial-exec',
  '-fno-builtin-malloc', '-fno-plt', '-ffunction-sections', '-fdata-sections']

# The recorder has read the buffer that an agent is about to write. Without this flag, a prefetch for writing
# only shares its lines, and each first write waits for the other core.
agent_flags += cc.get_supported_arguments('-mprfchw')

optimizer_flags = []
optimizer_link_flags = []
if cc.get_id() == 'gcc'
  # Events are a few words, for which vectors are slower.
  optimizer_flags = ['-flto', '-fno-tree-vectorize']
  optimizer_link_flags = ['-flto-partition=one']
endif

agent_walker_sources = files('modules.c', 'rows.c', 'stack.c')
agent_sources = agent_walker_sources + freestanding_sources + files(
  'bpf.c',
  'census.c',
  'connection.c',
  'maps.c',
  'next.c',
  'sanitizers.c',
  'seccomp.c',
  'system.c',
  'walkers.c',
  'writer.c',
)
probe_sources = files('probes/loader.c', 'probes/patch.c')
heap_sources = probe_sources + files(
  'heap/binding.c',
  'heap/calls.c',
  'heap/diverted.c',
  'heap/exit.c',
  'heap/malloc.c',
  'heap/mmap.c',
  'heap/new.c',
  'heap/sampling.c',
)
if host_machine.cpu_family() == 'x86_64'
  heap_sources += files('heap/handler.S')
endif
agents = {
  'heap': {'sources': heap_sources},
  'timer': {'sources': files('timer/sample.c', 'timer/signal_stack.c', 'timer/signals.c', 'timer/threads.c')},
}
if host_machine.cpu_family() == 'x86_64'
  agents += {
    'trace': {
      'sources': probe_sources + files('trace/handler.S', 'trace/hits.c', 'trace/start.c'),
      'flags': ['-mgeneral-regs-only'],
      'link_flags': ['-Wl,-z,initfirst'],
    },
  }
endif
foreach name, agent : agents
  flags = agent_flags + agent.get('flags', [])
  # Not under LTO, which would drop these before it generates the calls to them.
  strings = static_library(name + '-strings', 'string.c',
    c_args: flags + ['-ffreestanding'],
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'optimization=3'],
    pic: true,
  )
  flags += optimizer_flags
  shared_module('hotloupe-' + name, agent['sources'] + agent_sources,
    include_directories: ['.', '../src'],
    c_args: flags,
    link_args: flags + optimizer_link_flags + agent.get('link_flags', [])
      + ['-Wl,-z,now', '-Wl,-z,defs', '-Wl,--gc-sections'],
    link_whole: strings,
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'optimization=2'],
    install: true,
    install_dir: agent_folder,
  )
endforeach

shared_module('hotloupe-jit', files('jit/dump.c', 'jit/flush.c', 'jit/java.c', 'jit/mono.c', 'next.c'),
  include_directories: '.',
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: agent_folder,
)

bench_agents = {'clock': [], 'loads': ['-ffreestanding', '-fno-stack-protector', '-nostdlib']}
foreach name, flags : bench_agents
  shared_module('hotloupe-' + name, files(name + '.c'),
    c_args: flags,
    link_args: flags + ['-Wl,-z,defs'],
    include_directories: ['../src'],
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none'],
    install: true,
    install_dir: agent_folder,
  )
endforeach

subdir('dotnet')
