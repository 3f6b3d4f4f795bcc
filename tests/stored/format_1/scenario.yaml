# The parent ends at 12 us. Its children start at 14 us, end at 19 and 21 us, and the parent completes at 23 us.
format: 1
name: stored
device: device.yaml
params: {times: "column('times.csv', 'us')"}
kernels:
  parent:
    body:
      - compute: 10us
      - {enqueue_kernel: child, global_size: 64, count: 2, flags: wait_kernel, event: done, args: {t: "times[i] * 1us"}}
      - capture_event_profiling_info: done
  child:
    body: [{compute: t}]
host:
  - {enqueue_kernel: parent, global_size: 64}
