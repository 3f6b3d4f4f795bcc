# Should a solver launch its steps from the host, from a command buffer or from the device?
#
#   clsim sweep scenarios/studies/solver_launching.yaml --plot solver.png

format: 1
study: sweep
scenario: solver.yaml
vary:
  params.step_time: [1us, 10us, 100us]
  params.way: [host, batches, buffer, device]
baseline: {params.way: host}
