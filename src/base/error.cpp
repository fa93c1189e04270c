#include "base/error.h"

#include <array>
#include <charconv>

namespace sorus {

std::string to_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace sorus
