// Between the structs of undula.h and those of the internals. A caller's struct may be of an earlier version,
// and shorter, or of a later one, and longer.
#pragma once

#include <undula/store.h>

#include "api/plan.hpp"

namespace undula::api {

Shape shape_from(int axes, const uint64_t* extents);
SampleType type_from(const undula_type& type);
Options decoder_options_from(const undula_options* given);
// A store under a budget needs no quality.
bool has_quality(const undula_options& given);
Options options_from(const undula_options* given, bool reads_quality = true);
undula_store_options store_options_from(const undula_store_options* given);
Header header_from(const undula_info* given);
void write_info(const Header& header, undula_info* info);

undula_call call_from(const undula_call* given);
std::optional<Window> window_from(const undula_call& call, const Shape& shape);

// Throws if `pointer` is null.
void require(const void* pointer, const char* name);

}  // namespace undula::api
