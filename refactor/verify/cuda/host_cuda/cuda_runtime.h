// Enough of the CUDA runtime to run simple kernels on the host, one thread
// after another. Threads cannot wait for each other, so __syncthreads and
// shared memory are left out, and code that needs them does not compile.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorInvalidConfiguration,
  cudaErrorIllegalAddress,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorStubLibrary,
};
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};
using cudaStream_t = void*;
struct cudaDeviceProp {
  char name[256];
};

namespace host_cuda {

// Fresh memory and a margin on each side hold this byte, so that a value that
// was never written, or a write out of bounds, shows.
constexpr unsigned char kPoison = 0xA5;
constexpr size_t kMargin = 1 << 16;

struct Device {
  dim3 grid, block, block_index, thread_index;
  cudaError_t error = cudaSuccess;
  std::map<void*, std::vector<unsigned char>> memory;

  bool MarginsAreWhole() const {
    for (const auto& entry : memory) {
      const auto& bytes = entry.second;
      for (size_t i = 0; i < kMargin; ++i) {
        if (bytes[i] != kPoison || bytes[bytes.size() - 1 - i] != kPoison) {
          return false;
        }
      }
    }
    return true;
  }
};

__attribute__((visibility("default"))) inline Device& device() {
  static Device only;
  return only;
}

template <typename Visit>
void ForEachIndex(dim3 size, dim3& index, Visit visit) {
  for (index.z = 0; index.z < size.z; ++index.z) {
    for (index.y = 0; index.y < size.y; ++index.y) {
      for (index.x = 0; index.x < size.x; ++index.x) visit();
    }
  }
}

struct Launch {
  Launch(dim3 grid, dim3 block, size_t = 0, cudaStream_t = nullptr)
      : grid(grid), block(block) {}

  template <typename Body>
  void Run(Body body) const {
    Device& d = device();
    const unsigned long long threads = 1ull * block.x * block.y * block.z;
    if (!threads || threads > 1024 || !grid.x || !grid.y || !grid.z) {
      d.error = cudaErrorInvalidConfiguration;
      return;
    }
    d.grid = grid;
    d.block = block;
    ForEachIndex(grid, d.block_index,
                 [&] { ForEachIndex(block, d.thread_index, body); });
    if (!d.MarginsAreWhole()) {
      std::fputs("host run: a kernel wrote out of bounds\n", stderr);
      std::exit(1);
    }
  }

  dim3 grid, block;
};

}  // namespace host_cuda

static const dim3& gridDim = host_cuda::device().grid;
static const dim3& blockDim = host_cuda::device().block;
static const dim3& blockIdx = host_cuda::device().block_index;
static const dim3& threadIdx = host_cuda::device().thread_index;

template <typename T>
cudaError_t cudaMalloc(T** pointer, size_t size) {
  std::vector<unsigned char> bytes(size + 2 * host_cuda::kMargin,
                                   host_cuda::kPoison);
  void* start = bytes.data() + host_cuda::kMargin;
  host_cuda::device().memory[start].swap(bytes);
  *pointer = static_cast<T*>(start);
  return cudaSuccess;
}

inline cudaError_t cudaFree(void* pointer) {
  const bool is_known = !pointer || host_cuda::device().memory.erase(pointer);
  return is_known ? cudaSuccess : cudaErrorInvalidValue;
}

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t size,
                              cudaMemcpyKind) {
  std::memcpy(to, from, size);
  return cudaSuccess;
}

inline cudaError_t cudaMemset(void* to, int value, size_t size) {
  std::memset(to, value, size);
  return cudaSuccess;
}

inline cudaError_t cudaGetLastError() {
  const cudaError_t error = host_cuda::device().error;
  host_cuda::device().error = cudaSuccess;
  return error;
}

inline const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaSuccess) return "no error";
  return error == cudaErrorInvalidValue ? "invalid argument" : "bad launch";
}

inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  std::strcpy(properties->name, "the host");
  return cudaSuccess;
}

template <typename T, typename Value>
T atomicAdd(T* sum, Value value) {
  const T old = *sum;
  *sum += value;
  return old;
}
