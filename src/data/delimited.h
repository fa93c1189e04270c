#pragma once

// Lines and CSV records in UTF-8. A line ends with LF or CRLF.

#include "data/record_table.h"

namespace sorus::data {

Splitter split_lines(bool keeps_empty);
Values decode_line(std::string bytes, uint64_t line);

/// A field that opens with a quote may hold delimiters, line breaks and doubled quotes. Blank lines are no records.
Splitter split_csv(char delimiter);
std::vector<std::string> csv_fields(std::string_view record, char delimiter, uint64_t line);
/// A column without a dtype holds strings. The others are Int32 or Float32.
RecordDecoder csv_decoder(char delimiter, std::vector<std::string> names, std::vector<std::optional<DType>> dtypes);

}  // namespace sorus::data
