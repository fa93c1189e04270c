#include "ops/formula.h"

#include "dispatch/apply.h"
#include "dispatch/mapping.h"
#include "dispatch/recorder.h"
#include "dispatch/tape.h"
#include "ops/checks.h"
#include "ops/elementwise_rules.h"

namespace sorus::ops {
namespace {

/// `values` are the operands and the constants.
Tensor op_by_op(const Formula& formula, std::vector<Operand> values) {
  for (const auto& [op, at] : formula.steps) {
    const Operand first = values[at[0]];
    if (op == ElementOp::Select) {
      values.emplace_back(select(first.as(DType::Bool), values[at[1]], values[at[2]]));
    } else {
      values.emplace_back(at.size() == 1 ? unary(op, first) : binary(op, first, values[at[1]]));
    }
  }
  return values.back().tensor();
}

/// Half-precision values are rounded once, at the end.
Region lower(const Formula& formula, TensorSpan inputs, DType result) {
  Region region;
  for (const Tensor& input : inputs) region.inputs.push_back(input.dtype());
  SmallVector<std::pair<int, DType>, 32> values;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const DType wide = compute_type(inputs[i].dtype());
    values.push_back({wide == inputs[i].dtype() ? i : region.append({ElementOp::Cast, wide, {i}}), wide});
  }
  for (const auto& [op, operands] : formula.steps) {
    const bool selects = op == ElementOp::Select;
    const DType dtype = values[operands.back()].second;
    Region::Instruction instruction{op,
                                    !selects && rule_of(op).result == ElementRule::Result::Bool ? DType::Bool : dtype};
    for (const int operand : operands) {
      if (values[operand].second != (selects && instruction.operands.empty() ? DType::Bool : dtype)) {
        fail(ErrorKind::Type, "the formula's ", name_of(op), " mixes conditions with numbers.");
      }
      instruction.operands.push_back(values[operand].first);
    }
    values.push_back({region.append(instruction), instruction.result});
  }
  const auto [last, dtype] = values.back();
  region.outputs.push_back(dtype == result ? last : region.append({ElementOp::Cast, result, {last}}));
  return region;
}

DType result_of(const Attrs& attrs) { return attrs.as<FormulaAttrs>().region.instructions.back().result; }

Tensors decompose_formula(const Call& call) {
  std::vector<Operand> values;
  for (const Tensor& input : call.inputs) values.emplace_back(widen(input));
  return {cast(op_by_op(*call.attrs.as<FormulaAttrs>().formula, std::move(values)), result_of(call.attrs))};
}

Tensor sweep(const Formula& formula, Tensors inputs, DType result);

const Primitive kFormula{
    .name = "formula",
    .infer = [](const Call& call) { return one_result(result_of(call.attrs), common_layout(call.inputs)); },
    .derivative =
        [](const Backward& b) {
          const Formula& formula = *b.attrs.as<FormulaAttrs>().formula;
          Tensors operands{b.grad()};
          operands.append(b.inputs.begin(), b.inputs.begin() + std::ptrdiff_t(formula.operand_count));
          Tensors gradients(formula.slopes.size());
          for (size_t i = 0; i < gradients.size(); ++i) {
            if (b.wanted[i]) gradients[i] = to_input(b, i, sweep(*formula.slopes[i], operands, b.dtype(i)));
          }
          return gradients;
        },
    .reads = {inputs_from(0), inputs_from(0), inputs_from(0)},
    .decompose = decompose_formula,
};

Tensor sweep(const Formula& formula, Tensors inputs, DType result) {
  for (const Scalar& constant : formula.constants) inputs.push_back(Tensor::scalar(constant, compute_type(result)));
  const Attrs attrs(FormulaAttrs{&formula, lower(formula, inputs, result)});
  const Call call{kFormula, inputs, attrs};
  const TapeStack& tapes = TapeStack::current();
  const TensorSpan without_slopes = call.inputs.subspan(formula.slopes.size());
  if (tapes.tracks_any(without_slopes) || MappingScope::mapping_any(without_slopes) != nullptr) {
    return decompose_formula(call)[0];
  }
  if (Recorder::current() == nullptr || MappingScope::mapping_any(inputs) != nullptr) {
    return apply(kFormula, inputs, attrs)[0];
  }

  // A graph gets the steps, which fuse with their neighbours. Tapes get the whole, so that gradients keep their bits.
  const Tensors outputs = [&] {
    const LevelScope untracked;
    return decompose_formula(call);
  }();
  tapes.for_each_recording([&](Tape& tape) { tape.record(call, outputs); });
  return outputs[0];
}

}  // namespace

Tensor apply_formula(const Formula& formula, std::span<const Operand> operands) {
  if (operands.size() != formula.operand_count) {
    fail(ErrorKind::Type, "there must be ", formula.operand_count, " operands, but got ", operands.size(), ".");
  }
  DType dtype = result_type(operands);
  if (!is_inexact(dtype) && !formula.keeps_integers) dtype = DType::Float32;
  if (is_floating(dtype)) {
    Tensors inputs;
    for (const Operand& operand : operands)
      inputs.push_back(operand.as(operand.is_scalar() ? compute_type(dtype) : dtype));
    return sweep(formula, std::move(inputs), dtype);
  }
  std::vector<Operand> values;
  for (const Operand& operand : operands)
    values.push_back(operand.is_scalar() && !is_complex(dtype) ? operand : operand.as(dtype));
  values.insert(values.end(), formula.constants.begin(), formula.constants.end());
  return op_by_op(formula, std::move(values));
}

}  // namespace sorus::ops
