#pragma once

namespace sorus {

struct SearchAttrs {
  bool after_equals;
  bool operator==(const SearchAttrs&) const = default;
};

}  // namespace sorus
