#pragma once

// Every family of ops. They take and give immutable tensors, and throw `Error` for bad input.

#include "ops/axes.h"
#include "ops/conv.h"
#include "ops/creation.h"
#include "ops/custom.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/normalize.h"
#include "ops/optimizer.h"
#include "ops/pool.h"
#include "ops/random.h"
#include "ops/recurrent.h"
#include "ops/reduce.h"
#include "ops/resize.h"
#include "ops/softmax.h"
#include "ops/views.h"
