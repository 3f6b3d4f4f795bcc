# Is a breadth-first search faster when the device launches each level, or when the host does?
#
#   clsim sweep scenarios/studies/bfs_launching.yaml --plot launching.png

format: 1
study: sweep
scenario: bfs_levels.yaml
vary:
  params.frontier: 256..1048576:x4
  params.launcher: [host, helper, last_group]
baseline: {params.launcher: host}
runs: 5
