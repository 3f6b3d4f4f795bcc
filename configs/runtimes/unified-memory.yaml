# For a GPU that shares the host's memory. A read or a write is a copy within that memory, and a map is free.
description: unified memory
rates: {bytes_per_device: 5e10}
memory: {l3_size: null, l3_bytes: null}
transfers:
  unified_memory: true
  bytes_per_second: min(0.3 * rates.bytes_per_device, 1.5e10)
  pinned_bytes_per_second: transfers.bytes_per_second
  staging: none
