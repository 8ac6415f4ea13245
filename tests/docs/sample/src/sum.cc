#include "lib/sum.h"

template <typename T>
T Sum(T a, T b) {
#ifdef LIB_WITH_NPU
  return SumOnNpu(a, b);
#else
  return OLD_SCALE(a, 1) + b;
#endif
}

template int Sum<int>(int, int);
template double Sum<double>(double, double);
