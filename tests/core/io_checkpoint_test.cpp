#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <numeric>

#include "io/checkpoint.h"
#include "io/crc32.h"
#include "io/wire.h"

namespace sorus::io {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  Files() { fs::create_directories(folder_); }
  ~Files() override { fs::remove_all(folder_); }

  std::string path() const { return folder_ / "file"; }
  auto file_count() const { return std::distance(fs::directory_iterator(folder_), {}); }
  void put(std::string_view bytes) const {
    AtomicFile file(path());
    file.write(bytes);
    file.commit();
  }
  std::string content() const {
    const InputFile file(path());
    return file.text({0, file.size()});
  }

 private:
  fs::path folder_ = fs::path(testing::TempDir()) / message("sorus-io-", getpid());
};

Tensor counting(const Dims& shape) {
  Tensor tensor = Tensor::empty(DType::Int32, shape);
  std::iota(tensor.data<int32_t>(), tensor.data<int32_t>() + tensor.numel(), 0);
  return tensor;
}

TEST(Crc32, GivesTheStandardCheckValueHoweverItIsSplit) {
  const std::string_view digits = "123456789";
  for (size_t cut = 0; cut <= digits.size(); ++cut) {
    EXPECT_EQ(crc32(digits.substr(cut), crc32(digits.substr(0, cut))), 0xcbf43926U);
  }
}

TEST(WireWriter, CountsTrailingBytesInEveryEnclosingLength) {
  WireWriter outer;
  outer.nested(1, WireWriter().varint(1, 300).trailing_bytes(2, 200));
  EXPECT_EQ(outer.encoded(), "\x0a\xce\x01\x08\xac\x02\x12\xc8\x01");
  EXPECT_THROW(outer.varint(2, 1), Error);
}

TEST_F(Files, WireReaderReadsEveryTypeOfField) {
  put(WireWriter().varint(1, UINT64_MAX).bytes(500, "text").encoded() + "\x1d\x01\x02\x03\x04" + "\x21zzzzzzzz");
  const InputFile file(path());
  WireReader reader(file, {0, file.size()});
  EXPECT_EQ(reader.field().value, UINT64_MAX);
  const Field text = reader.field();
  EXPECT_TRUE(text.is(500, WireType::Bytes));
  EXPECT_EQ(file.text(text.bytes), "text");
  EXPECT_EQ(reader.field().value, 0x04030201U);
  EXPECT_EQ(reader.field().value, 0x7a7a7a7a7a7a7a7aU);
  EXPECT_TRUE(reader.done());
  EXPECT_THROW(reader.field(), FormatError);
}

TEST_F(Files, AnUncommittedFileChangesNothing) {
  put("old");
  {
    AtomicFile file(path());
    file.write("new");
    EXPECT_EQ(content(), "old");
  }
  EXPECT_EQ(content(), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Files, LongValuesTravelInSlices) {
  const Tensor tensor = counting({3, 5});
  const std::vector<NamedValue> values{{"tensor", tensor}, {"text", U"several slices"}, {"exact", counting({8})}};
  save_checkpoint(path(), values, {.checksum = true, .slice_bytes = 16});

  const CheckpointReader reader(path());
  reader.verify_checksum();
  ASSERT_EQ(reader.entries().size(), 3U);
  EXPECT_EQ(reader.entries()[0].slices.size(), 4U);
  EXPECT_EQ(reader.entries()[2].slices.size(), 2U);
  const auto loaded = std::get<Tensor>(reader.read(reader.entries()[0]));
  ASSERT_TRUE(loaded.shape() == tensor.shape());
  EXPECT_EQ(std::memcmp(loaded.data(), tensor.data(), tensor.bytes()), 0);
  EXPECT_TRUE(std::get<std::u32string>(reader.read(reader.entries()[1])) == U"several slices");
}

TEST_F(Files, EveryTruncationOfATensorIsRefused) {
  save_checkpoint(path(), std::vector<NamedValue>{{"tensor", counting({3, 3})}}, {.slice_bytes = 16});
  for (auto size = fs::file_size(path()); size-- > 0;) {
    fs::resize_file(path(), size);
    EXPECT_THROW(CheckpointReader{path()}, Error) << size;
  }
}

TEST_F(Files, AFileThatShrinksAfterOpeningIsAnError) {
  save_checkpoint(path(), std::vector<NamedValue>{{"tensor", counting({100})}});
  const CheckpointReader reader(path());
  fs::resize_file(path(), 50);
  EXPECT_THROW(reader.read(reader.entries()[0]), Error);
}

TEST_F(Files, RepeatedNamesAreNotSaved) {
  EXPECT_THROW(save_checkpoint(path(), std::vector<NamedValue>{{"a", U"1"}, {"a", U"2"}}), Error);
  EXPECT_EQ(file_count(), 0);
}

}  // namespace
}  // namespace sorus::io
