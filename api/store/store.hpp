// The snapshot store, as the project's own programs see it. The manual is docs/store.md.
//
//   writing.cpp    gathers snapshots into groups, and turns those into streams
//   reading.cpp    takes snapshots out of the streams
//   coder.hpp      encodes, decodes and correlates, on the host or on a GPU
//   layers.hpp     keeps the streams in device memory, in host memory and in the file
//   budget.hpp     chooses the steps under a budget
#pragma once

#include "api/store/budget.hpp"
#include "api/store/coder.hpp"
#include "api/store/layers.hpp"
#include "core/float_mode.hpp"

namespace undula::store {

// An array of the caller's. Work on a device array is only enqueued.
struct Array {
  const void* data = nullptr;
  const int64_t* strides = nullptr;  // in samples, one per axis; null: packed, last axis fastest
  int device = -1;                   // the GPU that holds it, or -1 for the host
  gpu::Queue queue = nullptr;
};

// One call at a time. Every error is an undula::Failure, and leaves what is stored readable.
class Store {
 public:
  Store(const Shape& shape, SampleType type, const Request& request);
  // Opens the file at the request's path. The first append makes this store its writer.
  explicit Store(const Request& request);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  // Flushes the store, and drops any error of that.
  ~Store();

  const Description& description() const { return description_; }
  api::Backend backend() const { return options_.backend; }
  uint64_t size() const { return size_; }
  // What the records take, once the group that is being gathered is one too. It waits for the GPU.
  uint64_t bytes();

  // `rms`, if it is above 0, stands for the snapshot's own under a scale.
  void append(const Array& snapshot, double rms = 0);
  // `out` is the window's first sample.
  void read(uint64_t index, const Array& out, const std::optional<Window>& window = {});
  // image += weight * snapshot * other. Both arrays lie in one place, and the image's queue does the work.
  void correlate(uint64_t index, const Array& other, const Array& image, double weight);
  // Ends the group, and returns once all work is done and the disk has every snapshot.
  void flush();

 private:
  // Memory for the samples of a group or a slab, where a coder works.
  struct Buffer {
    Memory memory;
    uint64_t bytes = 0;
    Coder* coder = nullptr;
    Samples samples(Coder& wanted, const Shape& shape, SampleType type);
  };
  class Turn;

  void configure(const Request& request);
  void open(const Request& request, std::unique_ptr<File> file, const std::vector<Filed>& found);
  Coder& coder_for(const Array& array);
  Samples samples_of(const Array& array, const Shape& shape) const;

  // writing.cpp
  EncodeRequest request_for(double given_rms) const;
  void start_stream(const Samples& samples, double given_rms);
  void finish_stream(bool may_refuse);
  void settle();
  void end_group();
  void put(size_t number, const Entry& entry, const Stream& stream);
  void fit_budget();
  void coarsen(size_t number);
  Samples gathered() {
    return group_.samples(*writer_, description_.stream_shape(description_.group), description_.type);
  }

  // reading.cpp
  size_t stream_of(uint64_t index);
  Samples decoded_stream(Coder& coder, size_t number);
  Samples decoded_snapshot(Coder& coder, size_t number, uint64_t index);
  void correlate_in_slabs(Coder& coder, const Stream& stream, const Samples& image, const Samples& other,
                          double weight);

  Description description_ = {};
  api::Options options_;
  Measuring measuring_ = Measuring::never;
  std::optional<Layers> layers_;
  std::optional<Budget> budget_;
  std::unique_ptr<Coder> on_host_, on_device_;
  uint64_t size_ = 0;

  Coder* writer_ = nullptr;  // has the group that is being gathered, and the streams that are started
  Buffer group_;
  uint32_t gathered_ = 0;
  double given_rms_ = 0;  // the largest that the caller gave for that group
  std::deque<Entry> started_;
  double peak_ = 0;  // over the streams that are finished

  Buffer decoded_;
  std::optional<size_t> decoded_number_;  // the stream that it holds, whole
};

// Gives a coder its GPU and its queue while it lives.
class Store::Turn {
 public:
  Turn(Store& store, Coder& coder, std::optional<gpu::Queue> queue = {})
      : scope_(coder.on_device() ? store.layers_->transfers().device() : -1), coder_(coder) {
    coder.begin(queue);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { coder_.end(); }

 private:
  DefaultFloatMode mode_;
  gpu::DeviceScope scope_;
  Coder& coder_;
};

}  // namespace undula::store
