#pragma once

#include <cstdint>

namespace sorus {

struct DrawCountAttrs {
  int64_t count;
  bool operator==(const DrawCountAttrs&) const = default;
};

/// Classes below `range`, drawn evenly or else with chances that fall as log((class + 2) / (class + 1)).
struct CandidateAttrs {
  int64_t count;
  int64_t range;
  bool log_uniform;
  bool unique;
  bool operator==(const CandidateAttrs&) const = default;
};

}  // namespace sorus
