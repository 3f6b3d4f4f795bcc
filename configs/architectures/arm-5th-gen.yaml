base: architectures/arm-valhall-3
description: Arm Mali and Immortalis with two engines of 64 lanes, from the G615 and G715 on
matches: ['(Mali|Immortalis)-G[679](15|20|25)', 'Mali.G1']

pipelines:
  float: 8
  issue: 10
  integer: 4
  logic: 4
  multiply: 1
  special: 1

sources:
  published:
    Arm's libGPUInfo: [pipelines.float]
