#pragma once

#define OK 0
#define ASSERT_EQ(a, b) if ((a) != (b)) return 1
#define ASSERT_OK(x) ASSERT_EQ(OK, x)

template <typename Out>
struct Convert {
  Out operator()(double in) const { return static_cast<Out>(in); }
};
