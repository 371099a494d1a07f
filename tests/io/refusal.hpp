#pragma once

#include <gtest/gtest.h>

#include "core/failure.hpp"

namespace undula {

// Whether the work fails with this fault, and a message that holds these words.
template <class Work>
testing::AssertionResult refused(Fault fault, const std::string& words, const Work& work) {
  try {
    work();
  } catch (const Failure& failure) {
    if (failure.fault() == fault && std::string(failure.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "fault " << int(failure.fault()) << ": " << failure.what();
  }
  return testing::AssertionFailure() << "it was accepted";
}

}  // namespace undula
