#include "bindings/data_gil.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "data/thread.h"

namespace sorus::bindings {
namespace {

using namespace std::chrono_literals;
using PythonThreadId = decltype(PyThread_get_thread_ident());

/// Guarded by the GIL.
struct UserCode {
  int pauses = 0;
  std::vector<PythonThreadId> threads;
};

UserCode& user_code() {
  static auto* state = new UserCode;  // never destroyed, as abandoned threads may outlive statics
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { state = new UserCode; });
  return *state;
}

void nap_without_gil() {
  without_gil([] { std::this_thread::sleep_for(1ms); });
}

void wait_without_gil(std::chrono::milliseconds most, const std::function<bool()>& is_over) {
  const auto deadline = std::chrono::steady_clock::now() + most;
  while (!is_over() && std::chrono::steady_clock::now() < deadline) nap_without_gil();
}

PyGILState_STATE acquire() {
  if (Py_IsInitialized() == 0) sleep_for_good();
  return unless_exiting(PyGILState_Ensure);
}

void release(PyGILState_STATE state) {
  unless_exiting([state] {
    PyGILState_Release(state);
    return true;
  });
}

void give_up_thread_state() {
  if (Py_IsInitialized() == 0) return;
  acquire();
  release(PyGILState_LOCKED);
  release(PyGILState_UNLOCKED);
}

template <class Call>
nb::object run_user_code(const Call& call) {
  while (user_code().pauses > 0) nap_without_gil();
  const PythonThreadId self = PyThread_get_thread_ident();
  user_code().threads.push_back(self);
  nb::object result = nb::steal(unless_exiting(call));
  std::erase(user_code().threads, self);
  if (!result.is_valid() && PyErr_Occurred() != nullptr) throw nb::python_error();
  return result;
}

}  // namespace

DataGil::DataGil() {
  const bool is_first = PyGILState_GetThisThreadState() == nullptr;
  state_ = acquire();
  if (is_first) {
    acquire();
    data::at_thread_end(give_up_thread_state);
  }
}

DataGil::~DataGil() { release(state_); }

SharedObject share(nb::object object) {
  return {object.release().ptr(), [](PyObject* pointer) {
            if (Py_IsInitialized() == 0) return;
            const DataGil gil;
            unless_exiting([pointer] {
              Py_DecRef(pointer);
              return true;
            });
          }};
}

nb::object call_user(nb::handle function, nb::handle arguments) {
  return run_user_code([&] { return PyObject_Call(function.ptr(), arguments.ptr(), nullptr); });
}

nb::object next_from_user(nb::handle iterator) {
  return run_user_code([&] { return PyIter_Next(iterator.ptr()); });
}

void pause_user_code() {
  ++user_code().pauses;
  wait_without_gil(1s, [self = PyThread_get_thread_ident()] {
    return std::ranges::all_of(user_code().threads, [self](PythonThreadId thread) { return thread == self; });
  });
}

void resume_user_code() { --user_code().pauses; }

void settle_data_threads() {
  const auto have_ended = [] { return data::Thread::count() == 0; };
  wait_without_gil(300ms, have_ended);
  for (const PythonThreadId thread : user_code().threads) PyThreadState_SetAsyncExc(thread, PyExc_SystemExit);
  wait_without_gil(700ms, have_ended);
}

}  // namespace sorus::bindings
