description: A 3x3 blur and a histogram of its result, as work that any device with rates can price.
device: nvidia-h200-opencl
params: {side: 4096, bins: 256}
kernels:
  blur:
    body:
      - work: {
          float: 9, integer: 12, logic: 8, multiply: 4, loads: 9, stores: 1,
          read_bytes: 12,        # a group reads three rows of pixels
          unique_read_bytes: 4,  # which its neighbours read too, so memory gives each pixel once
        }
  histogram:
    body:
      - work: {
          float: 1, integer: 6, special: 1, loads: 1,
          atomics: 1, atomic_passes: 22,
          atomic_spread: 'max(1, bins * 4 / 512)',  # the bins lie in so many pieces of 512 bytes
        }
host:
  - {enqueue_kernel: blur, global_size: [side, side], local_size: [256, 1]}
  - {enqueue_kernel: histogram, global_size: side * side, local_size: 256}
