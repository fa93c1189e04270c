#pragma once

// Files of lines or records, scanned once so that any row can then be read by itself.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/plan.h"
#include "io/scratch.h"

namespace sorus::data {

struct Record {
  io::Extent bytes;
  /// Its line, or else its row, in its file.
  uint64_t number = 0;
};

using RecordSink = std::function<void(const Record&)>;
/// Finds the records in part of a source. It throws an `io::FormatError` for bytes that are not of its format.
using Splitter = std::function<void(const io::ByteSource&, io::Extent, const RecordSink&)>;
/// Makes a row's values from a record's bytes and number. It throws likewise.
using RecordDecoder = std::function<Values(std::string, uint64_t)>;

/// Where each row of some files lies. The table itself is kept in scratch space, so memory does not grow with them.
class RecordTable {
 public:
  /// `poll` is called now and then while a file is scanned, and may throw to end that.
  explicit RecordTable(std::function<void()> poll) : poll_(std::move(poll)) {}

  /// Adds the records of a file from byte `start` on. With `has_header` the first is no row, and is given back.
  std::optional<std::string> add_file(const std::string& path, uint64_t start, const Splitter& split, bool has_header);
  /// The same for a file that must be unpacked or recoded. `next` gives its pieces, and then nothing.
  std::optional<std::string> add_unpacked(const std::string& path,
                                          const std::function<std::optional<std::string>()>& next,
                                          const Splitter& split, bool has_header);
  /// Adds a file that the host parses. `decode_stored` reads its rows.
  void add_parsed(const std::string& path, const std::function<std::optional<Values>()>& next);

  /// The rows of each file.
  std::vector<int64_t> counts() const;
  static Reader reader(std::shared_ptr<const RecordTable> table, RecordDecoder decode);

 private:
  class Rows;
  struct File {
    std::string path;
    bool is_stored;
    int64_t end_row;
  };

  int64_t size() const { return static_cast<int64_t>(records_.size() / sizeof(Record)); }
  void add(const Record& record);
  std::optional<std::string> scan(const std::string& path, const io::ByteSource& source, uint64_t start,
                                  const Splitter& split, bool has_header);

  std::function<void()> poll_;
  std::vector<File> files_;
  io::Scratch records_;
  io::Scratch stored_;
};

Values decode_stored(const std::string& bytes, uint64_t number);

/// A column that holds one string.
Value string_value(std::string text);
bool is_utf8(std::string_view text);

}  // namespace sorus::data
