#pragma once

// The stages that judge and watch single rows.

#include "data/plan.h"

namespace sorus::data {

/// Keeps the rows whose first value, a bool, is true. Their columns are the other values, and then those put aside.
Plan keep_marked(const Plan& input);

/// Like `transform`, but a row on which it fails loses its values, and such a row passes untouched.
TransformPtr forgiving(TransformPtr transform);
/// Drops the rows without values, or replaces each with a sound one nearby.
Plan without_failures(const Plan& input, bool replace);

/// Calls `observer` with true before it hands on each row, and with false at the end of each pass.
Plan watch(const Plan& input, const std::function<void(bool)>& observer);
/// Makes the same draws in every pass.
Plan pinned(const Plan& input);

}  // namespace sorus::data
