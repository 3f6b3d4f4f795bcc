format: 1
compute_units: 2
per_compute_unit: {work_groups: 1, warp_size: 32}
host_queue: {channels: 8}
command_buffers: {enqueue: 0, order: 0}
rates: {bytes_per_device: 1e9}
transfers: {bytes_per_second: 1e8, pinned_bytes_per_second: 5e8, peer_bytes_per_second: 1e9}
sources: {published: [transfers]}
variation: {transfers.bytes_per_second: [1e8, 2e8]}
