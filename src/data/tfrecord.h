#pragma once

// TFRecord files. A record is its length (8 bytes), that length's checksum (4), a protobuf message, and the message's
// checksum (4). The message is an Example: field 1 holds entries (1) of a name (1) and a feature (2), which is a list
// of bytes (1), of floats (2) or of integers (3), whose items are field 1.

#include "data/record_table.h"

namespace sorus::data {

struct ExampleColumn {
  std::string name;
  /// Empty for strings.
  std::optional<DType> dtype;
  /// One size may be -1. A scalar column gives a vector for any other number of values than one.
  Dims shape;
};

void split_tfrecords(const io::ByteSource& source, io::Extent whole, const RecordSink& sink);
RecordDecoder example_decoder(std::vector<ExampleColumn> columns);
/// Gives two strings for each feature: its name, and the name of its dtype.
Values describe_example(const std::string& bytes, uint64_t row);

}  // namespace sorus::data
