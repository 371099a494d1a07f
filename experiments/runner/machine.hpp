// The program and the hardware that a result comes from.
#pragma once

#include <string>

namespace undula::experiments {

constexpr const char* own_program = "/proc/self/exe";

// Defined in a file that the build writes.
const char* source_commit();
const char* source_folder();
const char* compilers();

bool has_gpu();
std::string why_no_gpu();
// Of the GPU or of the processor.
std::string device_name(bool on_device);
// `threads`, or for 0 as many as OpenMP offers.
int thread_count(int threads);
// Of a steady clock.
double seconds_now();

}  // namespace undula::experiments
