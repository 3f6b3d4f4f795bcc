// Mariani-Silver: a tile whose border has one dwell is filled with it; any other is cut in four,
// until tiles are small enough to compute pixel by pixel.
enum { MAX_DWELL = 512, GROUP = 32 };

int dwell(int size, int x, int y) {
  float step = 2.0f / size, cx = x * step - 1.5f, cy = y * step - 1.0f, zx = cx, zy = cy;
  int n = 0;
  for (; n < MAX_DWELL && zx * zx + zy * zy < 4.0f; n++) {
    float next = zx * zx - zy * zy + cx;
    zy = 2.0f * zx * zy + cy;
    zx = next;
  }
  return n;
}

void fill(global int* image, int size, int x, int y, int width, int value) {
  global int* row = image + (y + get_global_id(0)) * size + x;
  for (int k = 0; k < width; k++) row[k] = value;
}

void pixels(global int* image, int size, int x, int y) {
  x += get_global_id(0);
  y += get_global_id(1);
  image[y * size + x] = dwell(size, x, y);
}

// One work-group for each tile of a square of tiles that starts at x, y.
void tiles(global int* image, int size, int x, int y, int width) {
  x += get_group_id(0) * width;
  y += get_group_id(1) * width;
  int low = MAX_DWELL, high = 0;
  for (int k = get_local_id(0); k < 4 * width; k += GROUP) {
    int side = k / width, along = k % width, across = side % 2 * (width - 1);
    int n = side < 2 ? dwell(size, x + along, y + across) : dwell(size, x + across, y + along);
    low = min(low, n);
    high = max(high, n);
  }
  low = work_group_reduce_min(low);
  high = work_group_reduce_max(high);
  if (get_local_id(0)) return;

  queue_t queue = get_default_queue();
  if (low == high) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(width, GROUP),
                   ^{ fill(image, size, x, y, width, low); });
  } else if (width > LEAF) {
    size_t items[] = {2 * GROUP, 2}, group[] = {GROUP, 1};
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(items, group),
                   ^{ tiles(image, size, x, y, width / 2); });
  } else {
    size_t items[] = {width, width}, group[] = {16, ROWS};
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(items, group), ^{ pixels(image, size, x, y); });
  }
}

kernel void mandelbrot(global int* image, int size) {
  tiles(image, size, 0, 0, size / get_num_groups(0));
}
