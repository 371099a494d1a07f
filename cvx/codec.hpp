// The codec `cvx` reads and writes CvxCompress's own stream, on the CPU. That stream has neither a magic
// number nor a checksum.
#pragma once

#include <vector>

#include "core/header.hpp"

namespace undula::cvx {

struct Request {
  Shape shape;      // It has at most three axes.
  Triple block;     // A side of 0 takes the default.
  bool local_rms;   // whether each block's step follows from its own RMS
  Quality quality;  // either `scale` or `step`
  double value;
  double rms;  // If this is negative, the encoder measures it.
  int threads;
};

// Throws for a request that the format cannot express.
uint64_t max_stream_bytes(const Request& request);

// Throws Fault::unsupported for samples that the format cannot hold.
std::vector<std::byte> encode(const Request& request, const float* packed);

// Returns true if the first words are a plausible shape and block size.
bool looks_like_stream(Bytes stream);

// Checks the header and every offset, and that the last block ends within the stream. If the stream has a
// local RMS, the step of the result is the scale.
Header inspect(Bytes stream);

void decode(Bytes stream, float* packed, int threads);

}  // namespace undula::cvx
