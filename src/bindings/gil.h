#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace sorus::bindings {

[[noreturn]] inline void sleep_for_good() {
  for (;;) pause();
}

/// Runs a call of Python's C API. Only the end that an exiting interpreter gives to threads can unwind one.
template <class Call>
[[gnu::noinline]] auto unless_exiting(const Call& call) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      if (!returned) sleep_for_good();
    }
  } guard;
  auto result = call();
  guard.returned = true;
  return result;
}

/// Runs `work` with the GIL released.
template <class Work>
void without_gil(const Work& work) {
  struct Released {
    PyThreadState* state = PyEval_SaveThread();
    ~Released() {
      unless_exiting([this] {
        PyEval_RestoreThread(state);
        return true;
      });
    }
  } const released;
  work();
}

}  // namespace sorus::bindings
