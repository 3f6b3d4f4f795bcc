# The shape of the Mariani-Silver algorithm for the Mandelbrot set: an irregular tree of cheap and costly leaves.
#
# Each work-group tests the border of one tile, and then launches exactly one child. A tile with a uniform
# border is filled. Any other is cut into 4 x 4, or computed pixel by pixel once it is small.
#
#   clsim run scenarios/mariani_silver.yaml --runs 10
#   clsim run scenarios/mariani_silver.yaml --set params.tiles=32    # the published size: 16,384 pixels square
#
# The compute times and the shares of mixed tiles are illustrative. quadtree.py takes its tree from real data.

device: nvidia-h200-cuda

params:
  tiles: 8                    # along each side of the picture, at first
  tile_side: 512              # in pixels
  smallest: 32                # a tile is cut only if its parts would be wider than this
  mixed: [0.15, 0.5]          # the chance that a border is not uniform: of a first tile, and of a part of one

kernels:
  test_border:
    args: [side]
    local_memory: 1KiB
    body:
      - let:
          is_mixed: bernoulli(mixed[min(depth, 1)])
          can_cut: side // 4 > smallest
      - compute: side * 100ns
      - if: not is_mixed
        enqueue_kernel: fill
        per: work_group
        global_size: [side, side]
        local_size: [64, 4]
      - if: is_mixed and can_cut
        enqueue_kernel: test_border
        per: work_group
        global_size: [4 * 64, 4 * 4]
        local_size: [64, 4]
        args: {side: side // 4}
      - if: is_mixed and not can_cut
        enqueue_kernel: each_pixel
        per: work_group
        global_size: [side, side]
        local_size: [64, 4]
  fill:
    body: [compute: 500ns]
  each_pixel:
    body: [compute: 25us]

host:
  - enqueue_kernel: test_border
    global_size: [tiles * 64, tiles * 4]
    local_size: [64, 4]
    args: {side: tile_side}
