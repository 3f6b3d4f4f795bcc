// Counting the divisors of each number by trial. One with more than TRIALS trials hands them to a child.
#ifndef TRIALS
#define TRIALS 1024
#endif
void trials(global int* count, int number) {
  int divisor = get_global_id(0) + 1;
  if (divisor <= number / divisor && number % divisor == 0) atomic_add(count, 2);
}

void numbers(global int* values, global int* counts) {
  int own = get_global_id(0), number = values[own], last = sqrt((float)number), count = 0;
  if (last > TRIALS) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D((last + 255) / 256 * 256, 256), ^{ trials(counts + own, number); });
    return;
  }
  for (int divisor = 1; divisor <= last; divisor++) count += number % divisor == 0 ? 2 : 0;
  counts[own] = count;
}

kernel void root(global int* values, global int* counts) { numbers(values, counts); }
