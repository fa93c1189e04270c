#pragma once

// Tokenizers that need no Unicode tables, and the lookup of tokens. With `with_offsets`, a tokenizer gives two more
// columns: the byte at which each token starts, and the one after its end.

#include <unordered_map>

#include "data/plan.h"

namespace sorus::data {

using TokenIds = std::unordered_map<std::string, int32_t>;
using TokenIdsPtr = std::shared_ptr<const TokenIds>;

/// Without an `unknown` id, a token that is not in the vocabulary is an error.
TransformPtr lookup(TokenIdsPtr ids, std::optional<int32_t> unknown, DType dtype);

TransformPtr split_characters(bool with_offsets);
TransformPtr split_at_whitespace(bool with_offsets);

struct WordPieces {
  TokenIdsPtr ids;
  /// Opens each piece but a word's first.
  std::string suffix_mark;
  size_t most_bytes = 0;
  /// Stands for a word that cannot be split. If it is empty, the word stays.
  std::string unknown;
};

/// Splits words greedily. Offsets count from each word's start, which a second input column may give.
TransformPtr split_into_pieces(WordPieces pieces, bool with_offsets);

}  // namespace sorus::data
