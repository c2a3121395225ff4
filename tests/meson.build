cmocka = dependency('cmocka')

foreach name : [
  'cursor',
  'names',
  'process',
]
  executable('test_' + name, 'unit' / 'test_' + name + '.c', dependencies: [core, cmocka])
endforeach

executable('frames', 'tools/frames.c', dependencies: core)
executable('names', 'tools/names.c', dependencies: core)
executable('engine', 'tools/engine.c', dependencies: core)
executable('decode', 'tools/decode.c', dependencies: core)
