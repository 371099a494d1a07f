// CvxCompress's own stream, read and written on the CPU. It has neither a magic number nor a checksum.
#pragma once

#include <vector>

#include "core/header.hpp"

namespace undula::cvx {

struct Request {
  Shape shape;   // at most three axes
  Triple block;  // a side of 0 takes the default
  bool local_rms;
  Quality quality;  // scale or step
  double value;
  double rms;  // negative: measure it
  int threads;
};

// Throws for a request that the format cannot express.
uint64_t max_stream_bytes(const Request& request);

// Throws Fault::unsupported for samples that the format cannot hold.
std::vector<std::byte> encode(const Request& request, const float* packed);

// Whether the first words are a plausible shape and block size.
bool looks_like_stream(Bytes stream);

// Checks the header, every offset, and that the last block ends within the stream. With a local RMS, the step
// is the scale.
Header inspect(Bytes stream);

void decode(Bytes stream, float* packed, int threads);

}  // namespace undula::cvx
