#pragma once

#include "tensor/tensor.h"

namespace sorus::cpu {

enum class Packing : uint8_t { Panels, Taps, ReversedTaps, Winograd, ReversedWinograd };

/// The packed form of `weight`, if it is a parameter that has been read often enough unchanged. Otherwise null.
template <class T, class Make>
std::shared_ptr<const T> kept_packing(const Tensor& weight, Packing packing, const Make& make) {
  const Storage& storage = weight.storage()->original();
  DerivedForms* forms = storage.derived_forms();
  if (forms == nullptr) return nullptr;
  Layout view = weight.layout();
  view.offset = weight.data() - static_cast<const std::byte*>(storage.data());
  return forms->get<T>(static_cast<int>(packing), view, make);
}

/// That form if there is one, and else a fresh one.
template <class T, class Make>
std::shared_ptr<const T> packing_of(const Tensor& weight, Packing packing, const Make& make) {
  const auto kept = kept_packing<T>(weight, packing, make);
  return kept ? kept : make();
}

}  // namespace sorus::cpu
