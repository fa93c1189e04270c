#include "backend/cpu/tiles.h"

namespace sorus::cpu {

TileFunction cast_tile(DType from, DType to) {
  TileFunction tuned = nullptr;
  if (is_half(from) && to == DType::Float32)
    tuned = from == DType::Float16 ? simd().from_float16 : simd().from_bfloat16;
  if (is_half(to) && from == DType::Float32) tuned = to == DType::Float16 ? simd().to_float16 : simd().to_bfloat16;
  if (tuned != nullptr) return tuned;
  return visit_dtype(from, [&]<class From>() {
    return visit_dtype(to, []<class To>() { return tile_of<From>([](From x) { return convert<To>(x); }); });
  });
}

TileFunction select_tile(DType dtype) {
  if (dtype == DType::Float32) return simd().tiles[static_cast<int>(ElementOp::Select)];
  return visit_size(dtype, []<class T>() -> TileFunction {
    return [](void* out, const void* condition, const void* a, const void* b, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        const T yes = static_cast<const T*>(a)[i];
        const T no = static_cast<const T*>(b)[i];
        static_cast<T*>(out)[i] = static_cast<const uint8_t*>(condition)[i] != 0 ? yes : no;
      }
    };
  });
}

}  // namespace sorus::cpu
