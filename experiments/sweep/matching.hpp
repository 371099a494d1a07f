// Turns the quality that a point asks for into the setting that its coder takes, by a search where needed.
#pragma once

#include <map>

#include "experiments/fields/store.hpp"
#include "experiments/sweep/points.hpp"

namespace undula::experiments {

// Our codecs read a window where it lies; the others get a packed copy.
Array input_for(const Peer* peer, const Data& data);

// A matcher remembers each error that it measures, because errors do not depend on the backend, threads or
// tuning.
class Matcher {
 public:
  explicit Matcher(const Context& context) : context_(context) {}

  // Notes the error that it aimed for in `row`.
  Method resolve(const Point& point, Row& row);

 private:
  double error_of(const Source& source, const Method& method);
  Method matched(const Source& source, Method method, double target, bool at_most);
  Method native(const Source& source, Method method);

  const Context& context_;
  std::map<std::string, double> errors_;
};

}  // namespace undula::experiments
