// Turns the quality that a point asks for into the setting that its coder takes, by a search where needed.
#pragma once

#include <map>

#include "experiments/fields/store.hpp"
#include "experiments/sweep/points.hpp"

namespace undula::experiments {

// Our codecs read a window where it lies; the others get a packed copy.
Array input_for(const Peer* peer, const Data& data);

// A matcher remembers each error and ratio that it measures, because those do not depend on the backend,
// threads or tuning.
class Matcher {
 public:
  explicit Matcher(const Context& context) : context_(context) {}

  // Notes the error that it aimed for in `row`.
  Method resolve(const Point& point, Row& row);

 private:
  struct Outcome {
    double error, ratio;
  };

  Outcome outcome_of(const Source& source, const Method& method);
  double unit_of(const Source& source, const Method& method) const;
  Method matched(const Source& source, Method method, double target, bool at_most);
  Method fitted(const Source& source, Method method, double ratio);
  Method native(const Source& source, Method method);

  const Context& context_;
  std::map<std::string, Outcome> outcomes_;
};

}  // namespace undula::experiments
