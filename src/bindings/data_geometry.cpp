#include <nanobind/stl/array.h>

#include "bindings/data.h"
#include "data/geometry.h"

namespace sorus::bindings {
namespace {

using Pair = std::array<int64_t, 2>;
using Four = std::array<int64_t, 4>;
using Range = std::array<double, 2>;
using Name = const std::string&;

data::Extent extent(const Pair& size) { return {size[0], size[1]}; }
data::Interpolation interpolation(uint8_t mode) { return static_cast<data::Interpolation>(mode); }

data::Margins padding(const Four& sides, uint8_t border, const data::Fill& fill) {
  return {sides[0], sides[1], sides[2], sides[3], static_cast<data::Border>(border), fill};
}

}  // namespace

void bind_data_geometry(nb::module_& module) {
  module.def("data_decode", [](Name name, const nb::bytes& library, const Step& general) {
    return Step{data::decode(name, data::JpegDecoder(library.c_str()), general.transform)};
  });
  module.def("data_resize", [](Name name, const Pair& size, int mode) {
    return Step{data::resize(name, extent(size), mode < 0 ? std::nullopt : std::optional(interpolation(mode)))};
  });
  module.def("data_crop", [](Name name, const Four& box, const Pair& size, uint8_t mode) {
    return Step{data::crop(name, {box[0], box[1], {box[2], box[3]}}, extent(size), interpolation(mode))};
  });
  module.def("data_centre_crop", [](const Pair& size) { return Step{data::centre_crop(extent(size))}; });
  module.def("data_random_crop",
             [](const Pair& size, const Four& sides, uint8_t border, const data::Fill& fill, bool pad_if_needed) {
               return Step{data::random_crop(extent(size), padding(sides, border, fill), pad_if_needed)};
             });
  module.def("data_random_resized_crop", [](Name name, const Pair& size, const Range& scale, const Range& ratio,
                                            int64_t attempts, uint8_t mode) {
    return Step{data::random_resized_crop(name, extent(size), {scale, ratio, attempts}, interpolation(mode))};
  });
  module.def("data_draw_box",
             [](const Pair& image, const Range& scale, const Range& ratio, int64_t attempts, uint64_t seed) {
               const data::Box box = data::BoxChoice{scale, ratio, attempts}.draw(extent(image), seed);
               return nb::make_tuple(box.top, box.left, box.size.height, box.size.width);
             });
  module.def("data_flip", [](Name name, bool horizontally, double probability) {
    return Step{data::flip(name, horizontally, probability)};
  });
  module.def("data_pad_image", [](Name name, const Four& sides, uint8_t border, const data::Fill& fill) {
    return Step{data::pad(name, padding(sides, border, fill))};
  });
  module.def("data_warp",
             [](Name name, const std::vector<double>& matrix, const Pair& size, uint8_t mode, const data::Fill& fill) {
               return Step{data::warp(name, matrix, extent(size), interpolation(mode), fill)};
             });
}

}  // namespace sorus::bindings
