// Built against the newest llama.h without its library, so the one function that runs is a
// stand-in.

#include <vector>

#include "tokendraw/adapters/llama/vocabulary.hpp"

struct llama_vocab {
  std::vector<llama_token> suppressed;
};

const llama_token* llama_vocab_get_suppress_tokens(const llama_vocab* vocab, std::int32_t* count) {
  *count = static_cast<std::int32_t>(vocab->suppressed.size());
  return vocab->suppressed.data();
}

int main() {
  const llama_vocab vocab{{7, 3}};
  return tokendraw::suppressed_tokens(&vocab) == vocab.suppressed ? 0 : 1;
}
