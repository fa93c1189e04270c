#include "bindings/arguments.h"
#include "bindings/module.h"
#include "ops/checks.h"
#include "ops/detection.h"
#include "ops/resize.h"
#include "ops/sampling.h"
#include "ops/window.h"

namespace sorus::bindings {

template <>
ops::Padding Argument<ops::Padding>::from(nb::handle object, const char* name);

namespace {

Tensor sample(const Tensor& x, const Tensor& points, const std::string& mode, const std::string& outside,
              const std::string& units) {
  return ops::sample(
      x, points, choose<int64_t>(mode, "mode", {{"nearest", 1}, {"bilinear", 2}, {"bicubic", 4}}),
      choose<Outside>(outside, "padding_mode",
                      {{"zeros", Outside::Zeros}, {"border", Outside::Border}, {"reflection", Outside::Reflection}}),
      choose<Units>(units, "units", {{"pixels", Units::Pixels}, {"centres", Units::Centres}, {"edges", Units::Edges}}));
}

Tensor resize(const Tensor& x, const Dims& sizes, const std::string& method, const std::string& coordinates,
              const SmallVector<double, 3>& scales) {
  using enum ops::Interpolation;
  using enum ops::Coordinates;
  return ops::resize(x, sizes, choose<ops::Interpolation>(method, "mode", {{"nearest", Nearest}, {"linear", Linear}}),
                     choose<ops::Coordinates>(
                         coordinates, "coordinates",
                         {{"asymmetric", Asymmetric}, {"half_pixel", HalfPixel}, {"align_corners", AlignCorners}}),
                     scales);
}

Tensor patches(const Tensor& x, const Dims& kernel, const Dims& stride, const ops::Padding& padding,
               const Dims& dilation) {
  return ops::unfold(x, ops::make_window(ops::spatial_shape(x, kernel.size()), kernel, stride, padding, dilation));
}

Tensor add_patches(const Tensor& x, const Dims& sizes, const Dims& kernel, const Dims& stride,
                   const ops::Padding& padding, const Dims& dilation) {
  element_count(sizes);  // refuses negative sizes
  const Window window = ops::make_window(sizes, kernel, stride, padding, dilation);
  ops::require_rank_at_least(x, 2, "the patches");
  ops::require_shape(x, joined(joined(subrange(x.shape(), 0, 2), kernel), window.output), "the patches");
  return ops::fold(x, window);
}

}  // namespace

void bind_image_ops(nb::module_& m) {
  define(m, "patches", patches, "input", "kernel_size", "stride", "padding", "dilation");
  define(m, "add_patches", add_patches, "input", "output_size", "kernel_size", "stride", "padding", "dilation");
  define(m, "resize", resize, "input", "size", "mode", "coordinates", "scales");
  define(m, "blend", ops::blend, "input", "pixels", "weights", "axis");
  define(m, "sample", sample, "input", "grid", "mode", "padding_mode", "units");
  define(m, "window_argmax", ops::window_argmax, "input", "ranges");
  define(m, "roi_align", ops::roi_align, "features", "rois", "size", "sample_num");
  define(m, "suppress", ops::suppress, "boxes", "threshold", "given_overlaps");
  define(m, "shared_area", ops::shared_area, "boxes", "query_boxes");
}

}  // namespace sorus::bindings
