# The harness is compiled where it is used, for each runtime.
foreach source : ['Attributes.cs', 'Bench.cs', 'Case.cs', 'Catalog.cs', 'Clr.cs', 'Configs.cs', 'Consumer.cs', 'Digest.cs', 'Harness.cs', 'Json.cs', 'Loop.cs', 'Mono.cs', 'Names.cs', 'NetTrace.cs', 'StartupHook.cs', 'Suite.cs']
  import('fs').copyfile(source, install: true, install_dir: agent_folder / 'dotnet')
endforeach
