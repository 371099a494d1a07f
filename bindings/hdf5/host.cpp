#include "bindings/hdf5/host.hpp"

#include <dlfcn.h>

#include "core/failure.hpp"

namespace undula::hdf5 {

// A program that links HDF5 holds the live copies of its variables, so its symbols come first where they fit.
Host::Host(const void* caller) {
  Dl_info place = {};
  if (dladdr(caller, &place) != 0) library_ = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library_ == nullptr) return;
  const void* own = dlsym(library_, "H5open");
  if (own != nullptr && own != dlsym(RTLD_DEFAULT, "H5open")) return;
  dlclose(library_);
  library_ = nullptr;
}

Host::~Host() {
  if (library_ != nullptr) dlclose(library_);
}

void* Host::find(const char* name) const noexcept {
  return dlsym(library_ != nullptr ? library_ : RTLD_DEFAULT, name);
}

void* Host::require(const char* name) const {
  void* symbol = find(name);
  if (symbol == nullptr) fail(std::string(name) + " is not exported: link HDF5 as a shared library");
  return symbol;
}

void Host::fail(const std::string& message) { throw Failure(Fault::io, message); }

void Host::report(const char* message) const noexcept {
  using Push = int (*)(Id, const char*, const char*, unsigned, Id, Id, Id, const char*, ...);
  const auto push = reinterpret_cast<Push>(find("H5Epush2"));
  const auto* library = static_cast<const Id*>(find("H5E_ERR_CLS_g"));
  const auto* major = static_cast<const Id*>(find("H5E_PLINE_g"));
  const auto* minor = static_cast<const Id*>(find("H5E_CANTFILTER_g"));
  if (push == nullptr || library == nullptr || major == nullptr || minor == nullptr) return;
  push(0, "filter.cpp", "undula", 0, *library, *major, *minor, "undula: %s", message);
}

}  // namespace undula::hdf5
