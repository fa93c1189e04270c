#pragma once

// Transforms that choose the columns on which others work.

#include "data/plan.h"

namespace sorus::data {

/// Keeps the columns at `picked`, in that order, and puts those at `aside` out of the way until `merge_columns`.
TransformPtr pick_columns(std::vector<size_t> picked, std::vector<size_t> aside);
/// Checks that there is a value for each of `outputs`. Then orders those values, followed by the ones put aside.
TransformPtr merge_columns(std::vector<std::string> outputs, std::vector<size_t> order);
/// One transform after another, each with a seed of its own.
TransformPtr chain(std::vector<TransformPtr> steps);

/// "2 columns (image, label)".
std::string describe_columns(const std::vector<std::string>& names);

}  // namespace sorus::data
