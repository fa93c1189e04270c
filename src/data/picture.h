#pragma once

#include "data/pixels.h"
#include "data/plan.h"
#include "data/random.h"

namespace sorus::data {

/// An image on its way through neighbouring transforms, which puts off all the work that it can.
///
/// A crop only narrows a window, and no more of a file is decoded than that. What is done to each value of a uint8
/// image is done to a table of the 256 instead. Flips, the table and the order of axes then take one pass together.
/// The shape is (H, W), or (..., H, W, C) for any number of frames.
class Picture {
 public:
  /// Gives pixels that include those of the box, and moves the box to where they lie in them.
  using Decoder = std::function<Tensor(Box&)>;
  /// How a function of each value treats the axes.
  enum class Axes : uint8_t { Ignored, ChannelsLast, ChannelsFirst, Transposed };

  explicit Picture(Tensor values);
  /// An RGB image that is still to be decoded.
  Picture(Extent size, Decoder decoder) : decoder_(std::move(decoder)), window_{0, 0, size} {}

  /// Throws if the values are not an image. Call it before `crop` or `flip`.
  Extent size();
  void crop(const Box& box);
  void flip(bool horizontally);
  /// Replaces each frame with one of `size`, which `paint(from, to)` fills.
  void redraw(Extent size, const std::function<void(const Pixels&, const Pixels&)>& paint);
  void change_values(Axes axes, const std::function<Tensor(Tensor)>& function);
  /// Does the work that is left, and gives up the result.
  Tensor finish();

 private:
  void decode();
  void settle() { *this = Picture(finish()); }
  Dims shape_for(Extent size) const;

  Tensor values_;
  Decoder decoder_;
  Box window_;
  bool mirrored_ = false;
  bool upside_down_ = false;
  /// What each byte becomes, as an image of 256 by 1.
  Tensor table_;
  bool transposed_ = false;
};

/// How many columns a transform takes. Each gets the same draws.
enum class PictureColumns : uint8_t { One, Any, OfOneSize };
using PictureStep = std::function<void(Picture&, Random&, const Row&)>;
/// Its errors are blamed on `name`.
TransformPtr picture_transform(std::string name, PictureStep step, PictureColumns columns = PictureColumns::One);
/// Joins each run of picture transforms into one.
std::vector<TransformPtr> join_picture_transforms(const std::vector<TransformPtr>& transforms);

}  // namespace sorus::data
