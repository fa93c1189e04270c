#pragma once

#include <atomic>
#include <memory>

#include "tensor/layout.h"

namespace sorus {

/// Forms of a weight's values that a backend made for its own use, such as packed panels. They are dropped with the
/// values, so they pay only where a weight is read again and again unchanged, as in inference.
class DerivedForms {
 public:
  /// Gives null for the first few requests, and then the result of `make()`, which it keeps.
  /// `kind` and `view` tell the forms of one weight apart.
  template <class T, class Make>
  std::shared_ptr<const T> get(int kind, const Layout& view, const Make& make) {
    // Threads that meet here do without, so that there is no lock to wait for, or for a fork to inherit.
    if (is_busy_.test_and_set(std::memory_order_acquire)) return nullptr;
    const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> release(
        &is_busy_, [](std::atomic_flag* flag) { flag->clear(std::memory_order_release); });
    const auto matches = [&](const Form& form) { return form.kind == kind && form.view == view; };
    Form* form = std::find_if(forms_.begin(), forms_.end(), matches);
    if (form == forms_.end()) {
      if (forms_.size() == kMostForms) return nullptr;
      forms_.push_back({kind, view});
      form = &forms_.back();
    }
    if (!form->value && ++form->requests > kRequestsBeforeKeeping) form->value = make();
    return std::static_pointer_cast<const T>(form->value);
  }

  /// For the sole owner of the values, who is about to change them.
  void clear() { forms_.clear(); }

 private:
  static constexpr size_t kMostForms = 4;
  static constexpr int kRequestsBeforeKeeping = 4;  // more than a training step makes, even a GAN's
  struct Form {
    int kind;
    Layout view;
    int requests = 0;
    std::shared_ptr<const void> value;
  };
  SmallVector<Form, 2> forms_;
  std::atomic_flag is_busy_;
};

}  // namespace sorus
