base: architectures/amd-rdna3
description: AMD RDNA 4
matches: ['gfx12\d\d']

memory:
  cache_size: 256KiB * compute_units
transfers: {pinned_bytes_per_second: 5e10}
