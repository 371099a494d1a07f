#include "cvx/tokens.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/published/tokens.hpp"
#include "cvx/layout.hpp"

namespace undula::cvx {
namespace {

using published::Token;

// The encoder looks at eight coefficients at a time. If none of them is zero, they may share one of these
// leads.
constexpr uint32_t octet = 8;
constexpr int32_t octet_16 = -126;
constexpr int32_t octet_24 = 126;
constexpr uint32_t longest_run = (1U << 24) - 1;
constexpr float integer_limit = 0x1p23F;

Token value_token(float scaled) {
  if (scaled >= -integer_limit && scaled < integer_limit) return published::level_token(int32_t(scaled));
  return {published::level_float, bits_as<uint32_t>(scaled), published::max_token_bytes};
}

class TokenWriter {
 public:
  // This is more than one octet and the runs around it can add, with the surplus bytes of `write_low_bytes`.
  static constexpr size_t slack = 64;

  explicit TokenWriter(std::byte* start) : start_(start), next_(start) {}
  size_t size() const { return size_t(next_ - start_); }
  bool overflowed() const { return overflowed_; }

  void add_octet(const float* coefficients, float mulfac) {
    float scaled[octet];
    uint32_t nonzero = 0;
    uint32_t literal = 0;
    for (uint32_t i = 0; i < octet; ++i) {
      scaled[i] = coefficients[i] * mulfac;
      nonzero += abs(scaled[i]) >= 1 ? 1 : 0;
      literal += abs(scaled[i]) < published::largest_literal + 1 ? 1 : 0;
    }
    if (nonzero == 0) {
      zeros_ += octet;
    } else if (nonzero == octet && literal == octet) {
      end_run();
      for (uint32_t i = 0; i < octet; ++i) next_[i] = std::byte(int32_t(scaled[i]));
      next_ += octet;
    } else if (nonzero == octet) {
      add_full_octet(scaled);
    } else {
      for (const float value : scaled) add_value(value);
    }
  }

  void end_run() {
    while (zeros_ > 0) {
      const uint32_t length = min(zeros_, longest_run);
      write(published::run_token(length, published::line_zero));
      zeros_ -= length;
    }
  }

 private:
  void add_value(float scaled) {
    if (abs(scaled) < 1) {
      ++zeros_;
      return;
    }
    end_run();
    overflowed_ = overflowed_ || !is_finite(scaled);
    write(value_token(scaled));
  }

  // Writes eight levels that are not zero, under one lead if that is shorter than a token for each.
  void add_full_octet(const float (&scaled)[octet]) {
    end_run();
    Token tokens[octet];
    uint32_t separate_bytes = 0;
    uint32_t width = 2;
    for (uint32_t i = 0; i < octet; ++i) {
      overflowed_ = overflowed_ || !is_finite(scaled[i]);
      tokens[i] = value_token(scaled[i]);
      separate_bytes += tokens[i].bytes;
      width = max(width, tokens[i].bytes - 1);
    }
    if (width > 3 || 1 + octet * width >= separate_bytes) {
      for (const Token& token : tokens) write(token);
      return;
    }
    *next_++ = std::byte(width == 2 ? octet_16 : octet_24);
    for (const float value : scaled) write_low_bytes(uint32_t(int32_t(value)), width);
  }

  void write(Token token) {
    *next_++ = std::byte(token.lead);
    write_low_bytes(token.operand, token.bytes - 1);
  }

  // Stores a whole word, and the next write overwrites its surplus bytes.
  void write_low_bytes(uint32_t word, uint32_t bytes) {
    std::memcpy(next_, &word, sizeof word);
    next_ += bytes;
  }

  std::byte* start_;
  std::byte* next_;
  uint32_t zeros_ = 0;
  bool overflowed_ = false;
};

class TokenReader {
 public:
  explicit TokenReader(Bytes tokens) : tokens_(tokens) {}
  size_t used() const { return used_; }

  template <uint32_t Count>
  uint32_t bits() {
    if (tokens_.size() - used_ < Count) refuse_stream("a block ends past the end, as if it were cut short");
    uint32_t word = 0;
    for (uint32_t i = 0; i < Count; ++i) word |= uint32_t(tokens_[used_ + i]) << 8 * i;
    used_ += Count;
    return word;
  }

  template <uint32_t Count>
  int32_t level() {
    return published::sign_extended(bits<Count>(), Count);
  }

  float wide_value(int32_t lead) {
    if (lead == published::level_16 || lead == octet_16) return float(level<2>());
    if (lead == published::level_24 || lead == octet_24) return float(level<3>());
    const auto value = bits_as<float>(bits<4>());
    if (!is_finite(value)) refuse_stream("a coefficient is not finite");
    return value;
  }

 private:
  Bytes tokens_;
  size_t used_ = 0;
};

}  // namespace

std::vector<std::byte> write_tokens(std::span<const float> coefficients, float mulfac) {
  const size_t limit = coefficients.size_bytes();
  const auto room = std::make_unique_for_overwrite<std::byte[]>(limit + TokenWriter::slack);
  TokenWriter writer(room.get());
  for (size_t i = 0; i < coefficients.size() && writer.size() <= limit; i += octet) {
    writer.add_octet(&coefficients[i], mulfac);
  }
  writer.end_run();
  if (writer.size() > limit || writer.overflowed()) return {};
  return {room.get(), room.get() + writer.size()};
}

TokensRead read_tokens(Bytes tokens, float mulfac, std::span<float> coefficients) {
  const float step = 1 / mulfac;
  TokenReader reader(tokens);
  size_t zeros = 0;
  for (size_t at = 0; at < coefficients.size();) {
    const int32_t lead = reader.level<1>();
    if (published::is_literal(lead)) {
      coefficients[at++] = float(lead) * step;
      continue;
    }
    const bool is_run = lead == published::short_run || lead == published::long_run;
    uint32_t count = lead == octet_16 || lead == octet_24 ? octet : 1;
    if (is_run) count = lead == published::short_run ? reader.bits<1>() : reader.bits<3>();
    if (count == 0 || count > coefficients.size() - at) refuse_stream("a token does not fit its block");
    if (is_run) {
      std::fill_n(&coefficients[at], count, 0.0F);
      zeros += count;
    } else {
      for (uint32_t i = 0; i < count; ++i) coefficients[at + i] = reader.wide_value(lead) * step;
    }
    at += count;
  }
  return {reader.used(), zeros == coefficients.size()};
}

}  // namespace undula::cvx
