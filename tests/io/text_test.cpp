#include "io/text.hpp"

#include "tests/io/refusal.hpp"

namespace undula::io {

TEST(Text, ShapesAsTyped) {
  for (const char* text :
       {"4,5,6", "4x5x6", "4X5X6", " (4, 5, 6) ", "[4,5,6]", "'4,5,6'", "4 5 6", "4,5,6\r", "4 x 5 x 6",
        "4\xC3\x97"
        "5\xC3\x97"
        "6"}) {
    EXPECT_EQ(shape_text(parse_shape(text)), "4x5x6") << text;
  }
  EXPECT_EQ(shape_text(parse_shape("(7,)")), "7");
  for (const char* text : {"", "4,,6", "4.5", "-4", "4;5", "1e3", "99999999999999999999", "1 000,5"}) {
    EXPECT_TRUE(refused(Fault::argument, "is not a shape", [&] { parse_shape(text); })) << text;
  }
  EXPECT_TRUE(refused(Fault::argument, "8 axes", [] { parse_shape("1,2,3,4,5,6,7,8,9"); }));
  EXPECT_TRUE(refused(Fault::argument, "2^56", [] { parse_shape("4294967296,4294967296"); }));
}

TEST(Text, WindowsFollowNumPy) {
  const Shape shape = {4, {10, 20, 30, 40}};
  const Window window = parse_window("[2:5, -4:, -1]", shape);
  EXPECT_EQ(shape_text(shape_of(window, 4)), "3x4x1x40");
  EXPECT_EQ(std::vector(window.begin, window.begin + 4), (std::vector<uint64_t>{2, 16, 29, 0}));
  for (const char* text : {"0:11", "5:2", "-11:", "10", "9223372036854775807"}) {
    EXPECT_TRUE(refused(Fault::argument, "does not fit axis 0", [&] { parse_window(text, shape); })) << text;
  }
  EXPECT_TRUE(refused(Fault::argument, "without a step", [&] { parse_window("0:4:2", shape); }));
  EXPECT_TRUE(refused(Fault::argument, "5 axes", [&] { parse_window(":,:,:,:,:", shape); }));
}

TEST(Text, NumbersAsTyped) {
  for (const char* text : {"0.01", "1E-2", "+.01", "\"1e-2\"", " 0.010\r"}) EXPECT_EQ(to_number(text), 0.01);
  for (const char* text : {"", "0,01", "1e", "+-1", "1e999", "1 2"}) EXPECT_FALSE(to_number(text)) << text;
}

}  // namespace undula::io
