// Turns the quality that a point asks for into the setting that its coder takes, by a search where needed.
#pragma once

#include "experiments/fields/store.hpp"
#include "experiments/sweep/points.hpp"

namespace undula::experiments {

// Our codecs read a window where it lies; the others get a packed copy.
Array input_for(const Peer* peer, const Data& data);

// A matcher remembers each outcome that it measures, so that searches do not repeat each other's trials.
class Matcher {
 public:
  Matcher(const Context& context, SpareArray& spare) : context_(context), spare_(spare) {}

  // Notes the error that it aimed for in `row`.
  Method resolve(const Point& point, Row& row);

 private:
  Outcome outcome_of(const Source& source, const Method& method);
  double unit_of(const Source& source, const Method& method) const;
  Method matched(const Source& source, Method method, double target, bool at_most);
  Method fitted(const Source& source, Method method, double ratio);
  Method native(const Source& source, Method method);

  const Context& context_;
  SpareArray& spare_;
  // These are not shared with other configs, which may give a peer's name to another compressor.
  Outcomes peer_outcomes_;
};

}  // namespace undula::experiments
