// The program and the hardware that a result comes from.
#pragma once

#include <string>

namespace undula::experiments {

constexpr const char* own_program = "/proc/self/exe";

// These three are defined in a file that the build writes.
const char* source_commit();
const char* source_folder();
const char* compilers();

bool has_gpu();
std::string why_no_gpu();
// Returns the name of the GPU or of the processor.
std::string device_name(bool on_device);
// Returns `threads`, or for 0 as many as OpenMP offers.
int thread_count(int threads);
// Reads a steady clock.
double seconds_now();

}  // namespace undula::experiments
