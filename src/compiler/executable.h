#pragma once

#include <string>

#include "backend/backend.h"
#include "compiler/memory_plan.h"

namespace sorus::compiler {

/// What differs between two runs of one graph.
struct Bindings {
  std::vector<Ref<Storage>> storages;  // one for each value
  std::vector<int64_t> offsets;
};

/// A graph after all passes, ready to run without allocating anything but its arena and its results.
/// The environment variable SORUS_SKIP_PASSES lists passes to leave out.
class Executable {
 public:
  Executable(Graph graph, Backend& backend);

  struct Failure {
    std::exception_ptr error;
    bool inputs_are_whole;
  };
  /// Gives memory and values to the held results, or else to none. Inputs that are not held may lose theirs.
  std::optional<Failure> run(const Bindings& bindings);

  size_t arena_bytes() const { return plan_.arena_bytes; }
  /// A line for each kernel.
  std::vector<std::string> describe() const;

 private:
  struct Step {
    const Kernel* kernel;
    const Graph::Node* node;
    Tensors inputs;
    Tensors outputs;
  };
  /// A tensor of a step, which each run points at its place.
  struct Window {
    Storage* storage;
    MemoryPlan::Place place;
    int offset_slot;
    int64_t element_bytes;
    bool shows_input;
  };
  Tensor window_on(const Graph::Use& use);

  Backend& backend_;
  Graph graph_;
  MemoryPlan plan_;
  std::vector<Step> steps_;
  std::vector<Window> windows_;
};

}  // namespace sorus::compiler
