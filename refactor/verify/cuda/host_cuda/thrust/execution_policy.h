#pragma once

namespace thrust {
struct Policy {};
constexpr Policy device{};
}  // namespace thrust
