// A C++ program on Khronos's bindings: it smooths frames with double buffering, on one queue for transfers and one
// for kernels, and prints a checksum of the results.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <iostream>
#include <numeric>
#include <vector>

constexpr int kFrames = 40, kWidth = 512, kBytes = kWidth * kWidth * sizeof(cl_uint);

const char* kSource = R"(
kernel void smooth(global const uint* from, global uint* to) {
  int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
  uint sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) sum += from[clamp(y + dy, 0, width - 1) * width + clamp(x + dx, 0, width - 1)];
  to[y * width + x] = sum / 25;
})";

int main() {
  cl::Context context(CL_DEVICE_TYPE_ALL);
  cl::CommandQueue transfers(context), kernels(context);
  cl::KernelFunctor<cl::Buffer, cl::Buffer> smooth(cl::Program(context, kSource, true), "smooth");
  std::vector<cl::Buffer> inputs, outputs;
  for (int side = 0; side < 2; side++) {
    inputs.emplace_back(context, CL_MEM_READ_ONLY, kBytes);
    outputs.emplace_back(context, CL_MEM_WRITE_ONLY, kBytes);
  }
  std::vector<std::vector<cl_uint>> frames(kFrames, std::vector<cl_uint>(kWidth * kWidth));
  for (int frame = 0; frame < kFrames; frame++) std::iota(frames[frame].begin(), frames[frame].end(), frame);

  std::vector<cl::Event> smoothed(kFrames);
  for (int frame = 0; frame <= kFrames; frame++) {
    if (frame < kFrames) {
      std::vector<cl::Event> loaded(1);
      transfers.enqueueWriteBuffer(inputs[frame % 2], CL_FALSE, 0, kBytes, frames[frame].data(), nullptr, &loaded[0]);
      transfers.flush();
      cl::EnqueueArgs range(kernels, loaded, cl::NDRange(kWidth, kWidth), cl::NDRange(16, 16));
      smoothed[frame] = smooth(range, inputs[frame % 2], outputs[frame % 2]);
      kernels.flush();
    }
    if (frame > 0) {
      std::vector<cl::Event> before{smoothed[frame - 1]};
      transfers.enqueueReadBuffer(outputs[(frame - 1) % 2], CL_FALSE, 0, kBytes, frames[frame - 1].data(), &before);
    }
  }
  transfers.finish();
  cl_uint checksum = 0;
  for (auto& frame : frames) checksum = std::accumulate(frame.begin(), frame.end(), checksum * 31);
  std::cout << "checksum " << checksum << "\n";
}
