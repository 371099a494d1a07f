#pragma once

#include <cfenv>

namespace undula {

// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing. Then the caller's mode
// and exception flags return.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
    if (outermost() == nullptr) outermost() = this;
  }
  ~DefaultFloatMode() {
    if (outermost() == this) outermost() = nullptr;
    std::fesetenv(&saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

  // Puts this thread back in the mode in which it entered the library, until the innermost of these objects
  // goes.
  static void enter_callers_mode() { std::fesetenv(&outermost()->saved_); }

 private:
  static const DefaultFloatMode*& outermost() {
    static thread_local const DefaultFloatMode* first = nullptr;
    return first;
  }

  std::fenv_t saved_ = {};
};

}  // namespace undula
