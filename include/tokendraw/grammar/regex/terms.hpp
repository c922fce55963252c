#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/regex/memo.hpp"
#include "tokendraw/simd/compiler.hpp"

namespace tokendraw::detail {

/// A node of a `Terms` store. Equal terms have equal ids, and a term's links have lower ids.
using Term = std::uint32_t;

/// Saved matchers hold these numbers and layouts, so a new kind goes last.
enum class TermKind : std::uint8_t {
  // Regexes.
  nothing,
  empty_text,
  chars,       // values: low, high, low, high, ...
  symbol,      // value: a rule or a token of a context-free grammar
  concat,      // links: head, tail
  either,      // links: the choices
  both,        // links: the conditions
  complement,  // link
  repeat,      // link; values: min, max
  ahead,       // link: what the whole rest of the text must match
  behind,      // value: the kinds of character that may come before
  scope,       // link: a regex with assertions; value: the kind of the character before
  // States of machines.
  inside_char,  // link: the regex before the character; value: its bytes so far
  labels,       // values: the first label of a choice that still fits, how many do, bytes read
  call,         // the threads that wait for a rule; rules/thread_terms.hpp has the layout
  items,        // the threads of a state, laid out likewise
  // A regex again.
  after,  // link: what is left of a look-behind's search of the text so far; value: 1 if negated
};

/// Names a term's structure in any store. Wide enough to be trusted as the term itself.
struct TermHash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const TermHash&) const = default;

  void mix(std::uint64_t word) {
    low = (low ^ word) * 0x9E3779B97F4A7C15;
    high = (high + (low ^ (low >> 29))) * 0xD6E8FEB86659FD93;
    low ^= high >> 31;
    high ^= high >> 32;
  }
};

/// Immutable trees, each kept once (hash consing), and the meters of the work done on them.
///
/// A term is a kind, links to other terms, and plain values. Regexes, lexemes and the states of
/// machines are all terms, so comparing two of any size is comparing ids, and an id can key a
/// cache. Making a term costs its own links and values and one look-up. None is ever freed.
class Terms {
 public:
  using Words = std::span<const std::uint32_t>;
  using WordList = std::initializer_list<std::uint32_t>;

  /// The spans must not point into this store.
  Term make(TermKind kind, Words links, Words values) {
    spend(8 + links.size() + values.size());
    const std::uint64_t layout = std::uint64_t{links.size()} << 32 | values.size();
    TermHash hash{static_cast<std::uint64_t>(kind) + 1, layout};
    hash.mix(0);
    for (const Term link : links) {
      hash.high ^= records_[link].hash.high;
      hash.mix(records_[link].hash.low);
    }
    for (const std::uint32_t value : values) hash.mix(value);
    Term& id = id_of(hash);
    if (id != Memo::missing) return id;
    // In this order, a failed allocation leaves at most some words that no term uses.
    const auto start = static_cast<std::uint32_t>(words_.size());
    words_.insert(words_.end(), links.begin(), links.end());
    words_.insert(words_.end(), values.begin(), values.end());
    records_.push_back({hash, start, static_cast<std::uint32_t>(links.size()),
                        static_cast<std::uint32_t>(values.size()), kind});
    id = size() - 1;
    return id;
  }

  Term make(TermKind kind, WordList links, WordList values) {
    return make(kind, Words{links.begin(), links.size()}, Words{values.begin(), values.size()});
  }

  [[nodiscard]] Term size() const { return static_cast<Term>(records_.size()); }
  [[nodiscard]] TermKind kind(Term term) const { return records_[term].kind; }
  [[nodiscard]] const TermHash& hash(Term term) const { return records_[term].hash; }
  [[nodiscard]] std::size_t link_count(Term term) const { return records_[term].link_count; }
  [[nodiscard]] Term link(Term term, std::size_t at = 0) const { return links(term)[at]; }
  [[nodiscard]] std::uint32_t value(Term term, std::size_t at = 0) const {
    return values(term)[at];
  }

  /// Good until the next `make`.
  [[nodiscard]] Words links(Term term) const {
    return {words_.data() + records_[term].start, records_[term].link_count};
  }

  /// Good until the next `make`.
  [[nodiscard]] Words values(Term term) const {
    const TermRecord& record = records_[term];
    return {words_.data() + record.start + record.link_count, record.value_count};
  }

  /// An order that does not depend on which term was made first.
  [[nodiscard]] bool precedes(Term a, Term b) const { return hash(a).low < hash(b).low; }

  /// Starts the two meters: `GrammarLimits::work` counts work on terms, and `step` all work.
  void allow_work(Count units, Work step = {}) {
    term_work_ = Work{units};
    step_work_ = step;
  }

  void spend(std::size_t units) {
    term_work_.spend(units);
    step_work_.spend(units);
  }

  /// For work that makes no term, such as walking the vocabulary.
  void spend_on_step(std::size_t units) { step_work_.spend(units); }

  [[nodiscard]] const Work& term_work() const { return term_work_; }
  Work& step_work() { return step_work_; }

  /// Once true, calls return quickly with wrong results, and what they remembered is wrong too.
  [[nodiscard]] bool exhausted() const { return term_work_.exhausted() || step_work_.exhausted(); }

  [[nodiscard]] std::size_t memory() const {
    return records_.capacity() * sizeof(TermRecord) + words_.capacity() * 4 + ids_.memory();
  }

 private:
  struct TermRecord {
    TermHash hash;
    std::uint32_t start;  // in `words_`, of the links and then the values
    std::uint32_t link_count;
    std::uint32_t value_count;
    TermKind kind;
  };

  /// A key has room for half of the hash, so a term whose half is taken gets the next key.
  Term& id_of(const TermHash& hash) {
    for (std::uint64_t key = hash.high >> 1;; ++key) {
      Term& id = ids_[key];
      if (id == Memo::missing || records_[id].hash == hash) return id;
    }
  }

  std::vector<TermRecord> records_;
  std::vector<std::uint32_t> words_;
  Memo ids_;
  Work term_work_{Count{1} << 30};
  Work step_work_;
};

/// A value for each term, `T{}` until set. A reference is good until a later term is looked up.
template <class T>
class PerTerm {
 public:
  T& operator[](Term term) {
    if (term >= values_.size()) grow(term);
    return values_[term];
  }

  [[nodiscard]] std::size_t memory() const { return values_.capacity() * sizeof(T); }

 private:
  /// Out of line, so that a look-up stays small enough to be inlined.
  TOKENDRAW_NOINLINE void grow(Term term) { values_.resize(std::size_t{term} + term / 2 + 32); }

  std::vector<T> values_;
};

/// A value for only some terms, where `T` is too large to keep one for each.
template <class T>
class TermCache {
 public:
  /// Null if the term has none. Good until the next `add`.
  T* find(Term term) {
    const std::uint32_t end = ends_[term];
    return end == 0 ? nullptr : &values_[end - 1];
  }

  T& add(Term term, T value) {
    values_.push_back(std::move(value));
    ends_[term] = static_cast<std::uint32_t>(values_.size());
    return values_.back();
  }

  [[nodiscard]] std::size_t memory() const {
    return ends_.memory() + values_.capacity() * sizeof(T);
  }

 private:
  PerTerm<std::uint32_t> ends_;  // one more than the index of the value
  std::vector<T> values_;
};

}  // namespace tokendraw::detail
