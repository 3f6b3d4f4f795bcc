# Start here: a kernel enqueues a child and captures the child's two profiling values.
#
#   clsim run scenarios/parent_and_child.yaml
#   clsim run scenarios/parent_and_child.yaml --set device.compute_units=8
#
# All times are illustrative, and round enough to follow by hand:
#
#    0us  the parent starts
#   12us  its enqueue call returns
#   13us  the child starts on the three free compute units
#   17us  the parent's END. Children do not delay it
#   53us  the child's END: its six groups took two waves
#   54us  the child's COMPLETE, so the capture holds 40us and 41us
#   55us  the parent's COMPLETE, which waits for all its descendants

device:                       # or a built-in name: see `clsim devices`
  compute_units: 4            # each holds one work-group, unless you say otherwise
  latency:
    enqueue: 2us              # what the call costs the caller
    launch: 1us               # from ready until the first work-group can be placed
    completion: 1us           # from the last thing that a kernel waits for until its COMPLETE

params:
  groups: 6                   # change it with --set params.groups=3

kernels:
  parent:
    body:                     # every work-group runs these steps in order
      - compute: 10us
      - enqueue_kernel: child
        global_size: groups * 64
        local_size: 64
        event: done
      - capture_event_profiling_info: done    # END - START and COMPLETE - START
      - compute: 5us
  child:
    body:
      - compute: 20us

host:
  - {enqueue_kernel: parent, global_size: 64, local_size: 64}
