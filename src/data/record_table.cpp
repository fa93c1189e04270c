#include "data/record_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <utility>

#include "data/wire.h"
#include "io/file.h"
#include "io/wire.h"

namespace sorus::data {
namespace {

template <class Work>
auto naming_file(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const io::FormatError& error) {
    fail(ErrorKind::Runtime, "Invalid file '", path, "': ", error.detail(), ".");
  }
}

}  // namespace

class RecordTable::Rows final : public Transform {
 public:
  Rows(std::shared_ptr<const RecordTable> table, RecordDecoder decode)
      : table_(std::move(table)), decode_(std::move(decode)) {}

  void apply(Row& row) const override {
    if (row.index < 0 || row.index >= table_->size()) {
      fail(ErrorKind::Index, "There is no row ", row.index, " among ", table_->size(), ".");
    }
    Record record;
    table_->records_.read({row.index * sizeof(Record), sizeof(Record)}, &record);
    const auto file = std::ranges::upper_bound(table_->files_, row.index, {}, &File::end_row);
    row.values = naming_file(file->path, [&] {
      std::string bytes = file->is_stored ? table_->stored_.text(record.bytes)
                                          : open(file - table_->files_.begin())->text(record.bytes);
      return decode_(std::move(bytes), record.number);
    });
  }

 private:
  /// There may be more files than a process can keep open.
  std::shared_ptr<const io::InputFile> open(size_t file) const {
    const std::string& path = table_->files_[file].path;
    const std::scoped_lock lock(mutex_);
    auto& slot = open_files_[file % open_files_.size()];
    if (!slot || slot->path() != path) slot = std::make_shared<const io::InputFile>(path);
    return slot;
  }

  std::shared_ptr<const RecordTable> table_;
  RecordDecoder decode_;
  mutable std::mutex mutex_;
  mutable std::array<std::shared_ptr<const io::InputFile>, 64> open_files_;
};

void RecordTable::add(const Record& record) {
  if (size() % 4096 == 0) poll_();
  records_.append({reinterpret_cast<const char*>(&record), sizeof(Record)});
}

std::optional<std::string> RecordTable::scan(const std::string& path, const io::ByteSource& source, uint64_t start,
                                             const Splitter& split, bool has_header) {
  std::optional<std::string> header;
  naming_file(path, [&] {
    split(source, {start, source.size() - std::min(start, source.size())}, [&](const Record& record) {
      if (has_header && !header) {
        header = source.text(record.bytes);
      } else {
        add(record);
      }
    });
  });
  files_.push_back({path, &source == &stored_, size()});
  return header;
}

std::optional<std::string> RecordTable::add_file(const std::string& path, uint64_t start, const Splitter& split,
                                                 bool has_header) {
  return scan(path, io::InputFile(path), start, split, has_header);
}

std::optional<std::string> RecordTable::add_unpacked(const std::string& path,
                                                     const std::function<std::optional<std::string>()>& next,
                                                     const Splitter& split, bool has_header) {
  const uint64_t start = stored_.size();
  while (const auto piece = next()) stored_.append(*piece);
  return scan(path, stored_, start, split, has_header);
}

void RecordTable::add_parsed(const std::string& path, const std::function<std::optional<Values>()>& next) {
  while (const auto values = next()) {
    WireWriter writer;
    writer.values(*values);
    add({stored_.append(writer.bytes())});
  }
  files_.push_back({path, true, size()});
}

std::vector<int64_t> RecordTable::counts() const {
  std::vector<int64_t> counts;
  counts.reserve(files_.size());
  int64_t start = 0;
  for (const File& file : files_) counts.push_back(file.end_row - std::exchange(start, file.end_row));
  return counts;
}

Reader RecordTable::reader(std::shared_ptr<const RecordTable> table, RecordDecoder decode) {
  const int64_t size = table->size();
  return {std::make_shared<Rows>(std::move(table), std::move(decode)), size};
}

Values decode_stored(const std::string& bytes, uint64_t /*number*/) {
  const ForeignLoader no_foreign_values;
  return WireReader(bytes, no_foreign_values).values();
}

Value string_value(std::string text) {
  Text value;
  value.items.push_back(std::move(text));
  return std::make_shared<const Text>(std::move(value));
}

bool is_utf8(std::string_view text) {
  constexpr std::array<uint32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    if (lead < 0x80U) continue;
    const int length = std::countl_one(lead);
    if (length < 2 || length > 4) return false;
    uint32_t point = lead & (0x7fU >> length);
    for (int i = 1; i < length; ++i, ++at) {
      if (at == text.size() || static_cast<uint8_t>(text[at]) >> 6 != 2) return false;
      point = point << 6 | (static_cast<uint8_t>(text[at]) & 0x3fU);
    }
    if (point < kLeast[length] || point > 0x10ffffU || point >> 11 == 0x1bU) return false;
  }
  return true;
}

}  // namespace sorus::data
