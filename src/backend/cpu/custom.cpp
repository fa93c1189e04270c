#include <dlfcn.h>

#include <cctype>
#include <cstring>
#include <vector>

#include "backend/cpu/kernels.h"
#include "base/error.h"

namespace sorus::cpu {
namespace {

/// MindSpore's calling convention for kernels that were compiled ahead of time.
using UserKernel = int (*)(int count, void** data, int* ranks, int64_t** shapes, const char** dtypes, void* stream,
                           void* extra);

UserKernel load(const CustomCallAttrs& attrs) {
  // The library stays loaded, because it may have started threads or handed out pointers.
  void* library = dlopen(attrs.library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) fail(ErrorKind::Runtime, "the library '", attrs.library, "' cannot be loaded: ", dlerror());
  void* kernel = dlsym(library, attrs.symbol.c_str());
  const bool needs_extra = dlsym(library, (attrs.symbol + "Init").c_str()) != nullptr;
  dlclose(library);
  if (kernel == nullptr) {
    fail(ErrorKind::Runtime, "the library '", attrs.library, "' has no function '", attrs.symbol,
         "'. It must be declared extern \"C\".");
  }
  if (needs_extra) {
    fail(ErrorKind::NotImplemented, "'", attrs.symbol, "Init' would set up attributes or workspaces, which Sorus ",
         "does not pass to kernels.");
  }
  return reinterpret_cast<UserKernel>(kernel);
}

void custom_call(const Call& call, TensorSpan outputs) {
  const auto& attrs = call.attrs.as<CustomCallAttrs>();
  const UserKernel kernel = load(attrs);
  for (const Tensor& output : outputs) std::memset(output.data(), 0, output.bytes());  // in-place kernels skip them

  std::vector<Tensor> arguments(call.inputs.begin(), call.inputs.end());
  const Tensor* next = outputs.data();
  for (const auto& output : attrs.outputs) arguments.push_back(output.input >= 0 ? call.inputs[output.input] : *next++);

  const size_t count = arguments.size();
  std::vector<void*> data(count);
  std::vector<int> ranks(count);
  std::vector<Dims> shapes(count);
  std::vector<int64_t*> shape_pointers(count);
  std::vector<std::string> names(count);
  std::vector<const char*> name_pointers(count);
  for (size_t i = 0; i < count; ++i) {
    data[i] = arguments[i].data();
    ranks[i] = static_cast<int>(arguments[i].rank());
    shapes[i] = arguments[i].shape();
    shape_pointers[i] = shapes[i].data();
    for (const char letter : name_of(arguments[i].dtype())) names[i] += static_cast<char>(std::tolower(letter));
    name_pointers[i] = names[i].c_str();
  }
  const int status = kernel(static_cast<int>(count), data.data(), ranks.data(), shape_pointers.data(),
                            name_pointers.data(), nullptr, nullptr);
  if (status != 0) {
    fail(ErrorKind::Runtime, "the kernel '", attrs.symbol, "' of '", attrs.library, "' returned the error code ",
         status, ".");
  }
}

}  // namespace

void add_custom_kernels(KernelTable& table) { table["custom_call"] = {custom_call}; }

}  // namespace sorus::cpu
