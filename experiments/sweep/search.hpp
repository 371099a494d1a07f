// The setting at which a coder has a given error.
#pragma once

#include <functional>

namespace undula::experiments {

// `error_at` rises with its setting, smoothly or in stairs. Gives the setting whose error came nearest the
// target, which is within 0.1% if the coder can be. With `at_most`, it is the nearest that is not above.
double search_setting(const std::function<double(double)>& error_at, double target, double first_guess,
                      bool at_most);

}  // namespace undula::experiments
