// The natives behind sorus.dataset.text.

#include "bindings/convert.h"
#include "bindings/data.h"
#include "data/tokens.h"

namespace sorus::bindings {
namespace {

struct TokenTable {
  data::TokenIdsPtr ids;
};

}  // namespace

void bind_data_text(nb::module_& module) {
  nb::class_<TokenTable>(module, "DataTokenTable").def("__init__", [](TokenTable* self, const nb::dict& entries) {
    auto ids = std::make_shared<data::TokenIds>();
    for (const auto [token, id] : entries) ids->emplace(nb::cast<std::string>(token), nb::cast<int32_t>(id));
    new (self) TokenTable{std::move(ids)};
  });
  module.def("data_lookup", [](const TokenTable& table, int32_t unknown, nb::handle data_type) {
    return Step{
        data::lookup(table.ids, unknown < 0 ? std::nullopt : std::optional(unknown), to_dtype(data_type, "data_type"))};
  });
  module.def("data_split_characters", [](bool with_offsets) { return Step{data::split_characters(with_offsets)}; });
  module.def("data_split_at_whitespace",
             [](bool with_offsets) { return Step{data::split_at_whitespace(with_offsets)}; });
  module.def("data_split_into_pieces", [](const TokenTable& table, std::string suffix_mark, size_t most_bytes,
                                          std::string unknown, bool with_offsets) {
    return Step{
        data::split_into_pieces({table.ids, std::move(suffix_mark), most_bytes, std::move(unknown)}, with_offsets)};
  });
}

}  // namespace sorus::bindings
