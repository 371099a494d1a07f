#include "io/npy.hpp"

#include <algorithm>
#include <array>

#include "core/failure.hpp"
#include "io/refusal.hpp"
#include "io/text.hpp"

namespace undula::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t length_offset = 8;
constexpr size_t alignment = 64;

// The value of a key in a Python dictionary of strings, truth values and tuples.
std::string_view value_of(std::string_view header, const std::string& key) {
  const size_t name = min(header.find("'" + key + "'"), header.find('"' + key + '"'));
  const size_t colon = header.find(':', name);
  const size_t start =
      colon == std::string_view::npos ? colon : header.find_first_not_of(white_space, colon + 1);
  if (start == std::string_view::npos) refuse("the .npy header has no '" + key + "'");
  const size_t end = header[start] == '(' ? header.find(')', start) + 1 : header.find_first_of(",}", start);
  if (end == 0 || end == std::string_view::npos) refuse("the .npy header ends within '" + key + "'");
  return unquoted(header.substr(start, end - start));
}

struct NumpyType {
  std::array<std::string_view, 5> names;  // all that numpy.dtype takes
  int part_bytes;
  bool complex;
};

constexpr NumpyType numpy_types[] = {{{"f4", "f", "float32", "single"}, 4, false},
                                     {{"f8", "d", "float64", "double", "float"}, 8, false},
                                     {{"c8", "F", "complex64", "csingle"}, 4, true},
                                     {{"c16", "D", "complex128", "cdouble", "complex"}, 8, true}};

const NumpyType& numpy_type(std::string_view description) {
  const std::string_view name = description.substr(description.find_first_of("<>=|") == 0 ? 1 : 0);
  for (const NumpyType& type : numpy_types) {
    if (!name.empty() && std::ranges::count(type.names, name) > 0) return type;
  }
  refuse("the dtype is " + cited(description) +
         ", not float32, float64, complex64 or complex128; convert the array with astype()");
}

Shape stored_shape(std::string_view tuple) {
  std::string text(tuple);
  std::erase(text, 'L');  // Python 2 marked long integers
  if (text == "()") return {};
  try {
    return parse_shape(text);
  } catch (const Failure& failure) {
    refuse(std::string("in the .npy header, ") + failure.what());
  }
}

std::string_view header_text(Bytes file) {
  if (file.empty()) refuse("the file is empty");
  if (!text_of(file).starts_with(magic)) refuse("this is not a .npy file: it lacks NumPy's magic string");
  if (file.size() < length_offset + 4) refuse("the file is cut short within its .npy header");
  const int version = int(file[magic.size()]);
  if (version < 1 || version > 3)
    refuse("the .npy version is " + std::to_string(version) + ", not 1, 2 or 3");
  const int length_bytes = version == 1 ? 2 : 4;
  const size_t length = load_unsigned(&file[length_offset], length_bytes, false);
  if (length > max_npy_header_bytes) {
    refuse("the .npy header claims " + std::to_string(length) + " bytes, past the limit of " +
           std::to_string(max_npy_header_bytes));
  }
  const Bytes rest = file.subspan(length_offset + length_bytes);
  if (length > rest.size()) refuse("the file is cut short within its .npy header");
  return text_of(rest.first(length));
}

}  // namespace

FlatLayout parse_npy(Bytes file) {
  const std::string_view header = header_text(file);
  const std::string_view description = value_of(header, "descr");
  const NumpyType& type = numpy_type(description);
  const Encoding encoding = {Encoding::ieee, type.part_bytes, description.starts_with('>')};
  const std::string_view order = value_of(header, "fortran_order");
  if (order != "True" && order != "False") refuse("the .npy header's fortran_order is " + cited(order));
  const size_t offset = size_t(header.data() - text_of(file).data()) + header.size();
  const FlatLayout layout = {stored_shape(value_of(header, "shape")), encoding, offset, order == "True",
                             type.complex};
  check_size(layout, file.size());
  return layout;
}

std::string npy_header(const Shape& shape, SampleType type, bool complex) {
  constexpr size_t lead = length_offset + 2;
  const std::string code = (complex ? "c" : "f") + std::to_string((complex ? 2 : 1) * sample_bytes(type));
  std::string text = "{'descr': '<" + code + "', 'fortran_order': False, 'shape': (" +
                     joined_extents(shape, ", ") + (shape.axes == 1 ? ",), }" : "), }");
  text.resize(divide_up(lead + text.size() + 1, alignment) * alignment - lead, ' ');
  text.back() = '\n';
  return std::string(magic) + std::string{1, 0, char(text.size()), char(text.size() >> 8)} + text;
}

}  // namespace undula::io
