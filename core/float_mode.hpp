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
  }
  ~DefaultFloatMode() { std::fesetenv(&saved_); }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::fenv_t saved_ = {};
};

}  // namespace undula
