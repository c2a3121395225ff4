cmocka = dependency('cmocka')

foreach name : [
  'arena',
  'arrays',
  'clr',
  'cursor',
  'elf',
  'heap',
  'names',
  'process',
  'remarks',
]
  executable('test_' + name, 'unit' / 'test_' + name + '.c', dependencies: [core, cmocka])
endforeach

executable('frames', 'tools/frames.c', dependencies: core)
executable('names', 'tools/names.c', dependencies: core)
executable('engine', 'tools/engine.c', dependencies: core)
executable('decode', 'tools/decode.c', dependencies: core)
executable('made_up', 'tools/made_up.c', dependencies: core)
executable('scanner', 'tools/scanner.c', dependencies: core)
executable('rows', 'tools/rows.c', dependencies: core)
executable('flow', 'tools/flow.c', dependencies: core)

# Parts of the agents, outside any agent.
executable('test_bpf', 'unit/test_bpf.c', '../agents/bpf.c', include_directories: '../agents', dependencies: [core, cmocka])
if host_machine.cpu_family() == 'x86_64'
  executable('walkers', 'tools/walkers.c', agent_walker_sources, include_directories: '../agents', dependencies: core)
endif
