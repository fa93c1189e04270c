#include <stdint.h>
#include <string.h>

#define KERNEL(name) int name(int count, void** data, int* ranks, int64_t** shapes, const char** dtypes, void* s, void* e)

static int64_t elements(int rank, const int64_t* shape) { return rank == 0 ? 1 : shape[0] * elements(rank - 1, shape + 1); }

KERNEL(Cube) {
  if (count != 2 || strcmp(dtypes[0], "float32") != 0) return 3;
  const float* x = data[0];
  for (int64_t i = 0; i < elements(ranks[0], shapes[0]); ++i) ((float*)data[1])[i] = x[i] * x[i] * x[i];
  return 0;
}

KERNEL(AddPositionInPlace) {
  for (int64_t i = 0; i < elements(ranks[0], shapes[0]); ++i) ((float*)data[0])[i] += (float)i;
  return 0;
}

KERNEL(FirstAndCount) {
  *(float*)data[1] = *(float*)data[0];
  *(int64_t*)data[2] = elements(ranks[0], shapes[0]);
  return 0;
}
