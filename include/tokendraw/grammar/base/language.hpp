#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/capture.hpp"
#include "tokendraw/text/vocabulary.hpp"

// The seam between a kind of grammar and the `Matcher`, which adds stop ids, budgets, drafts
// and saving on top of it. A composed grammar joins its parts at the same seam.

namespace tokendraw::detail {

namespace arguments {
struct StyledSchema;
}

namespace compose {
struct Expression;
}

/// Stands for the token in a `Parser::push` of bare bytes.
inline constexpr Token no_token = -1;

inline constexpr Count unknown_size = (std::numeric_limits<Count>::max)();

/// A way to finish a text: bytes, with the tokens that a grammar names standing between them.
struct Completion {
  /// A longer one counts as unknown.
  static constexpr std::size_t max_bytes = 1 << 18;

  struct NamedToken {
    std::size_t offset = 0;  ///< How many of the bytes come before it.
    Token token = 0;
  };

  std::string bytes;
  std::vector<NamedToken> tokens;

  void add_token(Token token) { tokens.push_back({bytes.size(), token}); }
  void append(const Completion& more) {
    for (const NamedToken named : more.tokens)
      tokens.push_back({bytes.size() + named.offset, named.token});
    bytes += more.bytes;
  }
  void make_unknown() { bytes.resize(max_bytes + 1); }
  [[nodiscard]] std::size_t size() const { return bytes.size() + tokens.size(); }
};

/// Hears of tokens in bulk: after any legal token of a group, the group's completion ends the text.
/// Groups may overlap, and may hold illegal tokens, which are ignored.
class TokenGroups {
 public:
  virtual ~TokenGroups() = default;
  virtual void add_mask(std::span<const std::uint32_t> words, const Completion& completion) = 0;
  virtual void add_list(std::span<const Token> tokens, const Completion& completion) = 0;
};

/// A place in a language, and the places before it. One thread uses it at a time, but several may
/// clone it at once, and clones run side by side. A call that fails, for want of memory too,
/// changes nothing.
class Parser {
 public:
  Parser() = default;
  explicit Parser(Work step_work) : step_work_{step_work} {}
  virtual ~Parser() = default;

  [[nodiscard]] virtual std::unique_ptr<Parser> clone() const = 0;

  /// Takes one step, if a member of the language can go on so. `bytes` is empty for a special
  /// token, and `token` is `no_token` for bare bytes. It is never a stop id.
  virtual Result<bool> push(Token token, std::string_view bytes) = 0;

  /// Bare bytes mostly look ahead. This says that the last ones are to stay. If it gives false, the
  /// text cannot go on from them, and they must be undone.
  virtual Result<bool> settle() { return true; }

  /// Undoes steps that have not been forgotten. Never allocates or fails.
  virtual void pop(Count steps) = 0;

  /// Drops the oldest `steps`, which will never be undone. Called once in many steps. Never
  /// allocates or fails.
  virtual void forget(Count steps) = 0;

  /// Makes room to remember so many steps.
  virtual void reserve(Count /*steps*/) {}

  [[nodiscard]] virtual bool is_complete() = 0;

  /// Overwrites `words`, which has the vocabulary's size, with the tokens that `push` would take.
  virtual Status fill_mask(std::span<std::uint32_t> words) = 0;

  /// The bytes that may come next; all 256 if a named token may. A superset only hides forced
  /// bytes.
  virtual Result<ByteSet> next_bytes() = 0;

  /// Appends a shortest completion, the same one whatever is cached. False if none is known.
  virtual Result<bool> complete(Completion& completion) = 0;

  /// After any one legal token, its group's completion, or else what `complete` gives, takes at
  /// most so many tokens; a count of bytes will do. It lets a budget far from its limit use the
  /// plain mask.
  virtual Result<Count> completion_bound() { return unknown_size; }

  /// The same bound, where it may be lower because a budget keeps taking its plans from the groups.
  /// Within `completion_bound` it takes them from `complete`, which may end the text otherwise.
  virtual Result<Count> group_bound() { return completion_bound(); }

  /// Groups as many of the legal tokens as it can. A budget tries the others one by one.
  virtual Status group_tokens(TokenGroups& /*groups*/) { return {}; }

  /// Bytes that each completion holds in this order, and of which the last ends it. They tell which
  /// tokens might run on past the end. None is always right.
  virtual std::string closers() { return {}; }

  /// A hash that is equal only for places of this language with the same future, if that is cheap.
  virtual std::optional<std::uint64_t> place_key() { return std::nullopt; }

  /// As `Matcher::captures`.
  virtual Result<std::vector<Capture>> captures(bool /*has_stopped*/) {
    return std::vector<Capture>{};
  }

  /// Bytes from which `resume` rebuilds the oldest place that has not been forgotten. Needed only
  /// to save a matcher whose rollback depth is bounded.
  virtual Result<std::string> oldest_place() = 0;

  /// Moves a new parser to such a place. The bytes may be any: unless they give a place that is
  /// safe to go on from, it fails, and the parser must be dropped.
  virtual Status resume(std::string_view place) = 0;

  /// The matcher restarts it for each step. A parser around another gives the inner one's.
  virtual Work& step_work() { return step_work_; }

 private:
  Work step_work_;
};

/// What a `Grammar` shares: immutable, or guarded by its own lock.
class Language {
 public:
  virtual ~Language() = default;

  /// A parser at the start. The language and the vocabulary outlive it and its clones.
  [[nodiscard]] virtual Result<std::unique_ptr<Parser>> start(
      const Vocabulary& vocabulary) const = 0;

  /// Tells languages apart when a saved matcher is restored: a hash of the source and options.
  std::uint64_t fingerprint = 0;

  /// If not empty, and the caller gives no triggers: the text is free until one of these, and may
  /// end without any. The language reads the trigger too.
  std::vector<std::string> triggers;

  /// What it spent of `SchemaLimits::build_work`, in all tries, if it is one schema's.
  Count build_work = 0;

  /// What `Grammar::notes` gives.
  std::vector<std::string> notes;

  /// What a composed language is made of, so that a larger one can take its parts in.
  std::shared_ptr<const compose::Expression> expression;

  /// For arguments that are not JSON: what it takes to read them back.
  std::shared_ptr<const arguments::StyledSchema> styled_schema;
};

/// For fingerprints. Pass an earlier result to go on from it.
inline std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t hash = Fnv{}.value) {
  Fnv digest{hash};
  digest.add(bytes_of_text(bytes));
  digest.mix(bytes.size());
  return digest.value;
}

}  // namespace tokendraw::detail
