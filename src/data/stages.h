#pragma once

// The stages that reorder, group, repeat and drop rows.

#include "data/plan.h"

namespace sorus::data {

inline constexpr int64_t kForever = -1;

/// Draws each row at random from a buffer of the next `buffer_size`.
Plan shuffle(const Plan& input, int64_t buffer_size, uint64_t seed);
/// `columns` names the input's columns, for errors.
Plan batch(const Plan& input, int64_t size, bool drop_remainder, const std::vector<std::string>& columns);
/// `count` passes, or `kForever`. A pass without rows ends it.
Plan repeat(const Plan& input, int64_t count);
Plan take(const Plan& input, int64_t count);
Plan skip(const Plan& input, int64_t count);

}  // namespace sorus::data
