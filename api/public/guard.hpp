// Turns exceptions into the codes of the C interface.
#pragma once

#include <undula/undula.h>

#include "core/failure.hpp"
#include "core/float_mode.hpp"

namespace undula::api {

// Keeps the message for `undula_error_message`, and returns the status.
undula_status fail(undula_status status, const char* message);

template <class Work>
undula_status guarded(const Work& work) noexcept {
  const DefaultFloatMode mode;
  try {
    work();
    return UNDULA_OK;
  } catch (const Failure& failure) {
    return fail(undula_status(failure.fault()), failure.what());
  } catch (const std::bad_alloc&) {
    return fail(UNDULA_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(UNDULA_ERROR_SYSTEM, error.what());
  }
}

}  // namespace undula::api
