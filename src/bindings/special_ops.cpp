#include <deque>

#include "bindings/arguments.h"
#include "bindings/module.h"
#include "ops/formula.h"
#include "ops/special.h"

namespace sorus::bindings {
namespace {

using ops::Operand;

template <Special Function, int Count>
void define_special(nb::module_& m, const char* name) {
  using In = const Operand&;
  if constexpr (Count == 1) {
    define(m, name, [](In x) { return ops::special(Function, {x}); }, "input");
  } else if constexpr (Count == 2) {
    define(m, name, [](In x, In y) { return ops::special(Function, {x, y}); }, "input", "other");
  } else {
    define(m, name, [](In a, In b, In x) { return ops::special(Function, {a, b, x}); }, "a", "b", "x");
  }
}

/// Never destroyed, because tapes and graphs point into it. Python's lock guards it.
std::deque<Formula>& formulas() {
  static auto* all = new std::deque<Formula>();
  return *all;
}

const Formula& formula_at(int64_t handle) {
  if (handle < 0 || handle >= std::ssize(formulas())) fail(ErrorKind::Value, "there is no formula ", handle, ".");
  return formulas()[handle];
}

Formula::Step step_of(const std::string& name, const Dims& operands, int64_t known_values) {
  Formula::Step step{};
  while (step.op < ElementOp::Cast && name_of(step.op) != name) {
    step.op = static_cast<ElementOp>(static_cast<int>(step.op) + 1);
  }
  for (const int64_t operand : operands) {
    if (operand < 0 || operand >= known_values) fail(ErrorKind::Value, "the formula has no value ", operand, " yet.");
    step.operands.push_back(static_cast<int>(operand));
  }
  const size_t count = step.op < ElementOp::Add ? 1 : (step.op < ElementOp::Select ? 2 : 3);
  if (step.op == ElementOp::Cast || operands.size() != count) {
    fail(ErrorKind::Value, "no elementwise op '", name, "' takes ", operands.size(), " operands.");
  }
  return step;
}

Scalar define_formula(uint64_t operand_count, nb::handle constants, nb::handle steps, const Dims& slopes,
                      bool keeps_integers) {
  Formula formula{.operand_count = operand_count, .keeps_integers = keeps_integers};
  for (const nb::handle constant : items_of(constants, "constants", "a list")) {
    formula.constants.push_back(Argument<Scalar>::from(constant, "constants"));
  }
  for (const nb::handle step : items_of(steps, "steps", "a list")) {
    const auto known = static_cast<int64_t>(operand_count + formula.constants.size() + formula.steps.size());
    formula.steps.push_back(
        step_of(Argument<std::string>::from(step[0], "steps"), Argument<Dims>::from(step[1], "steps"), known));
  }
  for (const int64_t slope : slopes) formula.slopes.push_back(&formula_at(slope));
  const auto fits = [&](const Formula* slope) { return slope->operand_count == operand_count + 1; };
  if (operand_count == 0 || formula.steps.empty() || slopes.size() > operand_count ||
      !std::all_of(formula.slopes.begin(), formula.slopes.end(), fits)) {
    fail(ErrorKind::Value, "a formula needs an operand and a step, and each slope takes one operand more than it.");
  }
  formulas().push_back(std::move(formula));
  return std::ssize(formulas()) - 1;
}

Tensor apply_formula(int64_t handle, nb::handle given) {
  std::vector<Operand> operands;
  for (const nb::handle operand : items_of(given, "operands", "a tuple")) {
    operands.push_back(Argument<Operand>::from(operand, operands.empty() ? "input" : "other arguments"));
  }
  return ops::apply_formula(formula_at(handle), operands);
}

}  // namespace

void bind_special_ops(nb::module_& m) {
#define SPECIAL(Name, name, count) define_special<Special::Name, count>(m, #name);
  SORUS_SPECIAL_FUNCTIONS(SPECIAL)
#undef SPECIAL
  define(m, "define_formula", define_formula, "operand_count", "constants", "steps", "slopes", "keeps_integers");
  define(m, "apply_formula", apply_formula, "formula", "operands");
}

}  // namespace sorus::bindings
