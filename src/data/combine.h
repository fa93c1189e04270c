#pragma once

// The stages with several inputs.

#include "data/plan.h"

namespace sorus::data {

/// The columns of all inputs side by side, until the shortest ends.
Plan zip(const std::vector<Plan>& inputs);
/// The rows of each input in turn. Their first rows must agree in type and rank.
Plan concat(const std::vector<Plan>& inputs, const std::vector<std::string>& columns);

}  // namespace sorus::data
