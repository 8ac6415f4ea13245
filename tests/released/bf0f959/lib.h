#pragma once
#include "to.h"

#if defined(OLD_LANES) && !defined(NEW_LANES)
#pragma GCC warning "OLD_LANES is deprecated; use NEW_LANES"
#define NEW_LANES OLD_LANES
#endif
#if defined(__GNUC__) && !defined(__ASSEMBLER__) && !defined(deprecated_OLD_LANES_use_NEW_LANES)
#define deprecated_OLD_LANES_use_NEW_LANES deprecated_OLD_LANES_use_NEW_LANES
enum { deprecated_OLD_LANES_use_NEW_LANES __attribute__((deprecated("OLD_LANES is deprecated; use NEW_LANES"))) };
#endif
#ifndef NEW_LANES
#define NEW_LANES 4
#endif
#if defined(NEW_LANES) && !defined(OLD_LANES)
#if defined(__GNUC__) && !defined(__ASSEMBLER__)
#define OLD_LANES (deprecated_OLD_LANES_use_NEW_LANES ? NEW_LANES : NEW_LANES)
#else
#define OLD_LANES NEW_LANES
#endif
#endif
int Twice(int);
