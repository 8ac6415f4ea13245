#pragma once

#define OLD_SCALE(x, n) ((x) * (n))
#define LIB_MAX(a, b) ((a) > (b) ? (a) : (b))

template <typename T>
T Sum(T a, T b);
