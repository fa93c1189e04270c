#pragma once

// How data threads enter Python, and stay out of the way of a fork and of the interpreter's exit.

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>

#include "bindings/gil.h"

namespace sorus::bindings {

namespace nb = nanobind;

/// Holds the GIL, on any thread. A data thread keeps one Python identity for life, so `threading.local` works there.
/// One that asks while the interpreter exits sleeps for good: Python would end it in the middle of our destructors.
class DataGil {
 public:
  DataGil();
  DataGil(const DataGil&) = delete;
  DataGil& operator=(const DataGil&) = delete;
  ~DataGil();

 private:
  PyGILState_STATE state_;
};

/// A Python object that may be copied and dropped without the GIL.
using SharedObject = std::shared_ptr<PyObject>;
SharedObject share(nb::object object);

/// Calls the user's code with the GIL held. Throws `nb::python_error`.
nb::object call_user(nb::handle function, nb::handle arguments);
/// The iterator's next item, or an invalid object at its end.
nb::object next_from_user(nb::handle iterator);

/// Keeps data threads out of users' code, and waits briefly for those inside, so that a fork inherits none of the
/// locks that such code takes.
void pause_user_code();
void resume_user_code();
/// At exit, waits briefly for stopped data threads, and interrupts those that linger in users' code.
void settle_data_threads();

}  // namespace sorus::bindings
