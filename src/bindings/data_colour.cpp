// The natives behind transforms of colour, augmentations, and those that shape labels.

#include <nanobind/stl/array.h>

#include "bindings/data.h"
#include "data/augment.h"
#include "data/colour.h"
#include "data/labels.h"

namespace sorus::bindings {
namespace {

using Pair = std::array<double, 2>;
using Name = const std::string&;
using Numbers = const std::vector<double>&;

data::Interval interval(const Pair& bounds) { return {bounds[0], bounds[1]}; }

/// Binds a function whose arguments need no conversion of ours.
template <class... Arguments>
void define_step(nb::module_& module, const char* name, data::TransformPtr (*make)(Arguments...)) {
  module.def(name, [make](Arguments... arguments) { return Step{make(std::forward<Arguments>(arguments)...)}; });
}

void bind_colours(nb::module_& module) {
  for (const auto& [native, adjust] : {std::pair{"data_brightness", &data::adjust_brightness},
                                       {"data_contrast", &data::adjust_contrast},
                                       {"data_saturation", &data::adjust_saturation},
                                       {"data_sharpness", &data::adjust_sharpness},
                                       {"data_hue", &data::adjust_hue}}) {
    module.def(native, [make = adjust](Name name, const Pair& factor) { return Step{make(name, interval(factor))}; });
  }
  module.def("data_solarize", [](Name name, const Pair& levels, bool narrows) {
    return Step{data::solarize(name, interval(levels), narrows)};
  });
  define_step(module, "data_gamma", data::adjust_gamma);
  define_step(module, "data_auto_contrast", data::auto_contrast);
  define_step(module, "data_equalize", data::equalize);
  define_step(module, "data_invert", data::invert);
  define_step(module, "data_posterize", data::posterize);
  define_step(module, "data_lighting", data::random_lighting);
  define_step(module, "data_gaussian_blur", data::gaussian_blur);
  define_step(module, "data_convert_colour", data::convert_colour);
  define_step(module, "data_convert_hsv", data::convert_hsv);
}

void bind_augmentations(nb::module_& module) {
  module.def("data_erase", [](const std::array<int64_t, 4>& box, Numbers colour) {
    return Step{data::erase({box[0], box[1], {box[2], box[3]}}, colour)};
  });
  module.def("data_random_erasing", [](const Pair& scale, const Pair& ratio, Numbers colour, int64_t attempts) {
    return Step{data::random_erasing(interval(scale), interval(ratio), colour, attempts)};
  });
  module.def("data_distort", [](Name name, const std::array<double, 4>& matrix, const Pair& shift, bool is_relative,
                                uint8_t mode, const data::Fill& fill) {
    return Step{data::distort(name, matrix, shift, is_relative, static_cast<data::Interpolation>(mode), fill)};
  });
  define_step(module, "data_require_colour_bytes", data::require_colour_bytes);
  define_step(module, "data_cut_out", data::cut_out);
  define_step(module, "data_mix_up_batch", data::mix_up_batch);
  define_step(module, "data_cut_mix_batch", data::cut_mix_batch);
}

}  // namespace

void bind_data_colour(nb::module_& module) {
  bind_colours(module);
  bind_augmentations(module);
  module.def("data_by_chance", [](const Step& step, double probability) {
    return Step{data::apply_by_chance(step.transform, probability)};
  });
  module.def("data_some_of", [](const std::vector<Step>& steps, int64_t count) {
    std::vector<data::TransformPtr> transforms;
    for (const Step& step : steps) transforms.push_back(step.transform);
    return Step{data::apply_some(std::move(transforms), count)};
  });
  define_step(module, "data_one_hot", data::one_hot);
  module.def(
      "data_pad_end",
      [](const std::vector<int64_t>& shape, nb::handle fill) {
        return Step{data::pad_end(shape, fill.is_none() ? std::nullopt : std::optional(to_value(fill)))};
      },
      nb::arg(), nb::arg().none());
}

}  // namespace sorus::bindings
