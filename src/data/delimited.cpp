#include "data/delimited.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "data/columns.h"
#include "io/wire.h"

namespace sorus::data {
namespace {

using io::FormatError;

/// Calls `visit(bytes, offset)` for each piece of `whole`.
template <class Visit>
void for_each_piece(const io::ByteSource& source, io::Extent whole, const Visit& visit) {
  std::string piece(std::min<uint64_t>(whole.size, 1 << 18), '\0');
  for (uint64_t offset = whole.offset; offset < whole.end(); offset += piece.size()) {
    piece.resize(std::min<uint64_t>(piece.size(), whole.end() - offset));
    source.read({offset, piece.size()}, piece.data());
    visit(std::string_view(piece), offset);
  }
}

void check_utf8(std::string_view text, uint64_t line) {
  if (!is_utf8(text)) throw FormatError("line ", line, " is not text in UTF-8, UTF-16 or GBK. Save the file as UTF-8");
}

/// Says what each character of a CSV file is. Splitting and parsing both follow it, and so agree.
class CsvScanner {
 public:
  enum class Role : uint8_t { Content, Opening, Markup, FieldEnd, RecordEnd };

  CsvScanner(char delimiter, uint64_t line) : delimiter_(delimiter), line_(line) {}

  uint64_t line() const { return line_; }

  Role step(char character) {
    line_ += character == '\n' ? 1 : 0;
    if (state_ == State::Quoted) return character == '"' ? enter(State::Quote, Role::Markup) : Role::Content;
    if (character == delimiter_) return enter(State::Start, Role::FieldEnd);
    if (character == '\n') return enter(State::Start, Role::RecordEnd);
    if (state_ == State::Plain) return Role::Content;
    if (state_ == State::Start) {
      if (character != '"') return enter(character == ' ' ? State::Start : State::Plain, Role::Content);
      opened_ = line_;
      return enter(State::Quoted, Role::Opening);
    }
    if (state_ == State::Quote && character == '"') return enter(State::Quoted, Role::Content);
    if (character == ' ' || character == '\r') return enter(State::Closed, Role::Markup);
    throw FormatError("on line ", line_, ", the quoted field that opens on line ", opened_,
                      " goes on after its closing quote. Write a quote inside a field as \"\", and check that the "
                      "'field_delim' is '",
                      std::string(1, delimiter_), "'");
  }

  void finish() const {
    if (state_ == State::Quoted) throw FormatError("the quote that opens on line ", opened_, " is never closed");
  }

 private:
  enum class State : uint8_t { Start, Plain, Quoted, Quote, Closed };

  Role enter(State state, Role role) {
    state_ = state;
    return role;
  }

  char delimiter_;
  uint64_t line_;
  uint64_t opened_ = 0;
  State state_ = State::Start;
};

std::optional<Tensor> parse_number(std::string_view text, DType dtype) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const char* first = text.data();
  const auto [end, error] = std::from_chars(first, first + text.size(), number);
  if (error != std::errc() || end != first + text.size()) return std::nullopt;
  if (dtype == DType::Float32) {
    if (std::isfinite(number) && std::isinf(static_cast<float>(number))) return std::nullopt;
    return Tensor::scalar(number, dtype);
  }
  using Limits = std::numeric_limits<int32_t>;
  if (number != std::trunc(number) || number < Limits::min() || number > Limits::max()) return std::nullopt;
  return Tensor::scalar(static_cast<int64_t>(number), dtype);
}

std::string advice_on_width(std::string_view record, char delimiter, size_t found, size_t wanted) {
  for (const char other : std::string_view(",;\t|")) {
    if (other != delimiter && wanted > 1 && static_cast<size_t>(std::ranges::count(record, other)) == wanted - 1) {
      return message("Pass field_delim='", other == '\t' ? "\\t" : std::string(1, other), "' if that separates them");
    }
  }
  if (found == 1 || wanted == 1) return "Remove any title or note above or below the table";
  return found > wanted ? "A field that holds the delimiter must be quoted" : "An empty field needs its delimiter too";
}

}  // namespace

Splitter split_lines(bool keeps_empty) {
  return [keeps_empty](const io::ByteSource& source, io::Extent whole, const RecordSink& sink) {
    uint64_t start = whole.offset;
    uint64_t line = 0;
    char last = '\0';
    const auto end_line = [&](uint64_t end, char before) {
      const uint64_t size = end - start - (before == '\r' ? 1 : 0);
      ++line;
      if (size > 0 || keeps_empty) sink({{start, size}, line});
      start = end + 1;
    };
    for_each_piece(source, whole, [&](std::string_view piece, uint64_t offset) {
      for (size_t at = piece.find('\n'); at != std::string_view::npos; at = piece.find('\n', at + 1)) {
        end_line(offset + at, at > 0 ? piece[at - 1] : last);
      }
      last = piece.back();
    });
    if (start < whole.end()) end_line(whole.end(), last);
  };
}

Values decode_line(std::string bytes, uint64_t line) {
  check_utf8(bytes, line);
  Values values;
  values.push_back(string_value(std::move(bytes)));
  return values;
}

Splitter split_csv(char delimiter) {
  return [delimiter](const io::ByteSource& source, io::Extent whole, const RecordSink& sink) {
    CsvScanner scanner(delimiter, 1);
    uint64_t start = whole.offset;
    uint64_t line = 1;
    bool is_blank = true;
    const auto end_record = [&](uint64_t end) {
      if (!std::exchange(is_blank, true)) sink({{start, end - start}, line});
      start = end + 1;
      line = scanner.line();
    };
    for_each_piece(source, whole, [&](std::string_view piece, uint64_t offset) {
      for (size_t at = 0; at < piece.size(); ++at) {
        const char character = piece[at];
        if (scanner.step(character) == CsvScanner::Role::RecordEnd) {
          end_record(offset + at);
        } else if (is_blank) {
          is_blank = character != delimiter && (character == ' ' || character == '\t' || character == '\r');
        }
      }
    });
    scanner.finish();
    end_record(whole.end());
  };
}

std::vector<std::string> csv_fields(std::string_view record, char delimiter, uint64_t line) {
  check_utf8(record, line);
  if (record.ends_with('\r')) record.remove_suffix(1);
  CsvScanner scanner(delimiter, line);
  std::vector<std::string> fields(1);
  for (const char character : record) {
    const CsvScanner::Role role = scanner.step(character);
    std::string& field = fields.back();
    if (role == CsvScanner::Role::Content) {
      if (character == '\n' && field.ends_with('\r')) field.pop_back();
      field += character;
    } else if (role == CsvScanner::Role::Opening) {
      field.clear();
    } else if (role == CsvScanner::Role::FieldEnd) {
      fields.emplace_back();
    }
  }
  return fields;
}

RecordDecoder csv_decoder(char delimiter, std::vector<std::string> names, std::vector<std::optional<DType>> dtypes) {
  dtypes.resize(names.size());
  return [delimiter, names = std::move(names), dtypes = std::move(dtypes)](const std::string& bytes, uint64_t line) {
    std::vector<std::string> fields = csv_fields(bytes, delimiter, line);
    if (fields.size() != names.size()) {
      throw FormatError("line ", line, " has ", fields.size(), fields.size() == 1 ? " field" : " fields",
                        ", but the dataset has ", describe_columns(names), ". ",
                        advice_on_width(bytes, delimiter, fields.size(), names.size()));
    }
    Values values;
    for (size_t i = 0; i < fields.size(); ++i) {
      const std::optional<DType> dtype = dtypes[i];
      if (!dtype) {
        values.push_back(string_value(std::move(fields[i])));
      } else if (std::optional<Tensor> number = parse_number(fields[i], *dtype)) {
        values.push_back(std::move(*number));
      } else {
        throw FormatError("line ", line, " has '", fields[i], "' in column '", names[i],
                          "', whose type does not match: ", "it is read as ", *dtype,
                          line == 1 ? ". With 'column_names', the first line is a row and not a header" : "");
      }
    }
    return values;
  };
}

}  // namespace sorus::data
