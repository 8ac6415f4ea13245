#include "lib/check.h"
#include "lib/sum.h"

#if OS_WINDOWS || CUDART_VERSION >= 9000
int has_streams;
#endif

int main() {
#if __cplusplus >= 201402L
  ASSERT_EQ(OK, Sum(1, -1));
#endif
  return static_cast<int>(Sum(1.0, 2.0)) - LIB_MAX(3, 0);
}
