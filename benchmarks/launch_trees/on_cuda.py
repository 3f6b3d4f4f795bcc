"""Run the programs of trees.py on an NVIDIA GPU, with CUDA dynamic parallelism standing in for enqueue_kernel.

    python on_cuda.py OUT.csv [NAME...]

START and END are the first and last clock readings inside a grid, and COMPLETE the latest END in its subtree.
`plain_ns` is the whole tree between two host events, in a build that takes no readings.
"""

import csv
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from trees import all_names, described

RUNS = 15
HEAD = r"""
#include <cstdio>
#include <vector>
typedef unsigned long long u64;
struct Stamp { u64 start, end; int parent, kind; };
__device__ Stamp stamps[65536];
__device__ int launches, failures;
__shared__ int my_launch;
#define IS_FIRST (threadIdx.x == 0 && (DIMENSIONS == 1 || threadIdx.y == 0))
#define GROUP_ID (DIMENSIONS == 1 ? blockIdx.x : blockIdx.y * gridDim.x + blockIdx.x)
struct Range { dim3 groups, size; };
__device__ Range ndrange_1D(int items, int group) { return {dim3(max(items / group, 1)), dim3(min(items, group))}; }
__device__ Range ndrange_2D(int* n, int* own) { return {dim3(n[0] / own[0], n[1] / own[1]), dim3(own[0], own[1])}; }
__device__ u64 now() { u64 t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
template <class T, class Op> __device__ T reduce(T v, Op op) {
  __shared__ T part[32];
  for (int k = 16; k; k /= 2) v = op(v, __shfl_xor_sync(~0u, v, k));
  __syncthreads();
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;
  __syncthreads();
  v = part[0];
  for (int k = 1; k < blockDim.x / 32; k++) v = op(v, part[k]);
  return v;
}
template <class T> __device__ T work_group_reduce_add(T v) { return reduce(v, [](T a, T b) { return a + b; }); }
template <class T> __device__ T work_group_reduce_min(T v) { return reduce(v, [](T a, T b) { return min(a, b); }); }
template <class T> __device__ T work_group_reduce_max(T v) { return reduce(v, [](T a, T b) { return max(a, b); }); }
template <class Body> __device__ void timed(int id, Body body) {
#if STAMPS
  if (IS_FIRST) { my_launch = id; if (GROUP_ID < 8) atomicMin(&stamps[id].start, now()); }
  __syncthreads();
  body();
  if (blockIdx.x + 2048 < gridDim.x) return;  // of a larger grid, whose groups are alike, only the last are timed
  __syncthreads();
  if (IS_FIRST) atomicMax(&stamps[id].end, now());
#else
  body();
#endif
}
template <class Body> __global__ void grid(int id, Body body) { timed(id, body); }
template <class Body> __device__ void launch(int kind, cudaStream_t stream, Range range, Body body) {
  int id = 0;
#if STAMPS
  id = atomicAdd(&launches, 1);
  stamps[id].parent = my_launch, stamps[id].kind = kind;
#endif
  grid<<<range.groups, range.size, 0, stream>>>(id, body);
  if (cudaGetLastError()) atomicAdd(&failures, 1);
#if STAMPS
  if (blockIdx.x + 2048 < gridDim.x) atomicMax(&stamps[my_launch].end, now());  // a call may outlast those last groups
#endif
}
#define CLK_ENQUEUE_FLAGS_NO_WAIT cudaStreamFireAndForget
#define CLK_ENQUEUE_FLAGS_WAIT_KERNEL cudaStreamTailLaunch
#define OF(triple, d) (d ? triple.y : triple.x)
#define get_global_id(d) int(OF(blockIdx, d) * OF(blockDim, d) + OF(threadIdx, d))
#define get_global_size(d) int(OF(gridDim, d) * OF(blockDim, d))
#define get_local_id(d) int(OF(threadIdx, d))
#define get_local_size(d) int(OF(blockDim, d))
#define get_group_id(d) int(OF(blockIdx, d))
#define get_num_groups(d) int(OF(gridDim, d))
#define barrier(fence) __syncthreads()
#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_inc(p) atomicAdd(p, 1)
#define atomic_cmpxchg atomicCAS
"""
MAIN = r"""
std::vector<void*> buffers, inputs; std::vector<size_t> sizes;
void load(const char* path, size_t size) {
  std::vector<char> data(size); FILE* f = fopen(path, "rb"); if (fread(data.data(), 1, size, f) != size) exit(1);
  void *a, *b; cudaMalloc(&a, size); cudaMalloc(&b, size); cudaMemcpy(b, data.data(), size, cudaMemcpyHostToDevice);
  buffers.push_back(a), inputs.push_back(b), sizes.push_back(size);
}
__global__ void busy() { for (u64 t = now(); now() - t < 300000;) ; }
int main() {
  cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 8192);
  LOADS
  cudaEvent_t a, b; cudaEventCreate(&a); cudaEventCreate(&b);
  for (int run = -3; run < RUNS; run++) {
    std::vector<Stamp> s(65536, Stamp{~0ull, 0, -1, 0}); int n = 1, failed; float ms;
    cudaMemcpyToSymbol(stamps, s.data(), sizeof(Stamp) * s.size()); cudaMemcpyToSymbol(launches, &n, 4);
    for (size_t k = 0; k < sizes.size(); k++) cudaMemcpy(buffers[k], inputs[k], sizes[k], cudaMemcpyDeviceToDevice);
    busy<<<1, 1>>>(); cudaEventRecord(a);
    CALL
    cudaEventRecord(b);
    if (cudaDeviceSynchronize()) return 2;
    cudaEventElapsedTime(&ms, a, b); cudaMemcpyFromSymbol(&n, launches, 4); cudaMemcpyFromSymbol(&failed, failures, 4);
    if (failed) return 3;
    cudaMemcpyFromSymbol(s.data(), stamps, sizeof(Stamp) * n);
    for (int k = 0; run >= 0 && k < n; k++)
      printf("%d %d %d %llu %llu %d\n", run, s[k].kind, s[k].parent,
             STAMPS ? s[k].start - s[0].start : 0, STAMPS ? s[k].end - s[0].start : 0, int(ms * 1e6));
  }
}
"""


def translated(name, folder):
    """Write the program as NAME.cu, with its inputs. Returns the names of its kernels, and the options for nvcc."""
    text, macros, items, group, arguments = described(name)
    kinds = ["root", *dict.fromkeys(re.findall(r"\^\{ (\w+)\(", text))]
    options = [*macros, f"-DDIMENSIONS={len(items)}", *["-fmad=false"] * ("FP_CONTRACT OFF" in text)]
    options += ["-prec-div=false", "-prec-sqrt=false"]  # OpenCL C does not round these correctly, and is faster for it.
    text = re.sub(
        r"enqueue_kernel\(.*?, (\w+), (ndrange.*),\s+\^\{ (\w+)(.*) \}\);",
        lambda m: f"launch({kinds.index(m[3])}, {m[1]}, {m[2]}, [=] {{ {m[3]}{m[4]} }});",
        text,
    )
    text = re.sub(r"(?m)^(void|int) ", r"__device__ \1 ", re.sub(r"#pragma.*|queue_t .*|\bglobal ", "", text))
    text = text.replace("size_t", "int")
    text = re.sub(r"(?s)kernel void root(\(.*?\)) (\{.*\})", r"__global__ void root\1 { timed(0, [&] \2); }", text)
    loads, passed = [], []
    for k, argument in enumerate(arguments):
        if argument.shape:
            argument.tofile(folder / f"{name}.{k}")
            passed.append(f"({'int' if argument.dtype.kind == 'i' else 'float'}*)buffers[{len(loads)}]")
            loads.append(f'load("{folder}/{name}.{k}", {argument.nbytes});')
        else:
            passed.append(str(argument))
    groups, size = (", ".join(map(str, sizes)) for sizes in (np.floor_divide(items, group), group))
    call = f"root<<<dim3({groups}), dim3({size})>>>({', '.join(passed)});"
    main = MAIN.replace("LOADS", " ".join(loads)).replace("CALL", call).replace("RUNS", str(RUNS))
    (folder / f"{name}.cu").write_text(HEAD + text + main)
    return kinds, options


def build(name, folder):
    kinds, options = translated(name, folder)
    for stamps in 0, 1:
        files = ["-o", folder / f"{name}-{stamps}", folder / f"{name}.cu"]
        subprocess.run(["nvcc", "-O3", "-arch=sm_90", "-rdc=true", *options, f"-DSTAMPS={stamps}", *files], check=True)
    return kinds


def readings(program):
    output = subprocess.run(program, check=True, capture_output=True, text=True, timeout=30).stdout
    return np.loadtxt(output.splitlines(), np.int64, ndmin=2)


def rows(name, kinds, folder):
    """For each run and kernel: the launches, and the means of their two values."""
    plain, table = readings(folder / f"{name}-0"), readings(folder / f"{name}-1")
    for run in range(RUNS):
        _, kind, parent, start, end, _ = table[table[:, 0] == run].T
        complete = end.copy()
        for k in range(len(end) - 1, 0, -1):
            complete[parent[k]] = max(complete[parent[k]], complete[k])
        for k in np.unique(kind):
            values = (round((stamp - start)[kind == k].mean()) for stamp in (end, complete))
            yield name, run, kinds[k], sum(kind == k), *values, plain[run, 5] if k == 0 else ""


if __name__ == "__main__":
    folder, names = Path(tempfile.mkdtemp()), sys.argv[2:] or all_names()
    built = ThreadPoolExecutor(os.cpu_count()).map(lambda name: build(name, folder), names)
    with open(sys.argv[1], "w", buffering=1) as file:
        print("scenario,run,kernel,launches,end_minus_start_ns,complete_minus_start_ns,plain_ns", file=file)
        for name, kinds in zip(names, list(built), strict=True):
            csv.writer(file, lineterminator="\n").writerows(rows(name, kinds, folder))
