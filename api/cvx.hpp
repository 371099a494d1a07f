// The codec `cvx` behind the interface of the others. Its own works on packed binary32 arrays and whole
// streams.
#pragma once

#include "api/plan.hpp"

namespace undula::api {

// Throws for a request that the format cannot hold.
uint64_t max_cvx_bytes(const Shape& shape, SampleType type, const Options& options);
std::vector<std::byte> encode_cvx(const Shape& shape, const Options& options, const Input& input);
void decode_cvx(const Shape& shape, Bytes stream, int threads, const Output& output);

}  // namespace undula::api
