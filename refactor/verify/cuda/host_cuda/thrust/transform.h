#pragma once

#include <cuda_runtime.h>
#include <thrust/execution_policy.h>

namespace thrust {

template <typename In, typename Out, typename Functor>
Out transform(Policy, In first, In last, Out out, Functor functor) {
  if (first != last) {
    host_cuda::Launch(last - first, 1).Run([&] {
      out[blockIdx.x] = functor(first[blockIdx.x]);
    });
  }
  return out + (last - first);
}

}  // namespace thrust
