// A codec of this project as a Coder, with the access to its stream that validation needs.
#pragma once

#include "api/plan.hpp"
#include "experiments/peers/coder.hpp"

namespace undula::experiments {

class OwnCoder : public Coder {
 public:
  OwnCoder(const Method& method, const Shape& shape, SampleType type);

  void encode(const Array& input) override;
  void decode(const Array& output) override { decode(output, whole(output.shape)); }
  void decode(const Array& output, const Window& window);
  uint64_t stream_bytes() override;
  void describe_stream(Row& row) override;
  void describe_stages(const Array& input, const Array& output, Row& row) override;

  // Counts bytes as the HIP port does: the payload, 12 bytes for the stream, and `index_bytes` for each
  // block.
  double published_ratio(int index_bytes);
  double rms(const Array& input);
  std::vector<std::byte> copy_stream();
  void replace_stream(Bytes stream);
  const Settings& settings() const { return plan_.settings(); }

 private:
  gpu::EncodeCall encode_call(const Array& input) const;
  gpu::DecodeCall decode_call(const Array& output, const Window& window) const;
  Header header(std::vector<std::byte>& head);
  Bytes host_stream() const { return {static_cast<const std::byte*>(stream_.get()), length_}; }

  bool on_device_;
  void* queue_;
  api::Plan plan_;
  uint64_t capacity_, length_ = 0;
  bool encoding_ = false;  // the device has not yet told the length
  std::shared_ptr<void> stream_;
};

}  // namespace undula::experiments
