#include "dispatch/embedder.h"

namespace sorus {

Embedder& embedder() {
  static Embedder hooks;
  return hooks;
}

Origin current_origin() { return embedder().current_origin != nullptr ? embedder().current_origin() : 0; }

}  // namespace sorus
