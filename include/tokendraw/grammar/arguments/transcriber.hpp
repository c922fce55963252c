#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/arguments/translator.hpp"

namespace tokendraw::detail::arguments {

/// Turns a style's text into JSON: the JSON that the grammar's own translator checks, so that the
/// two cannot disagree. It gives out what all readings have in common.
class Transcriber {
 public:
  explicit Transcriber(std::shared_ptr<const StyledSchema> schema)
      : schema_{std::move(schema)}, translator_{make_translator()} {
    translator_->write_to(transcript_);
    place_ = translator_->start();
  }

  /// It leaves behind all that only earlier places needed.
  Transcriber(const Transcriber& other)
      : schema_{other.schema_},
        translator_{make_translator()},
        place_{translator_->start_at(*other.translator_, other.place_)},
        begun_marker_{other.begun_marker_},
        is_done_{other.is_done_} {
    if (is_done_) return;
    for (Reading& reading : translator_->readings_of(place_)) {
      std::string pending;
      other.append(std::exchange(reading.last_written, 0), pending);
      for (const char byte : pending)
        transcript_.push_back({std::exchange(reading.last_written, transcript_.size()), byte});
    }
    fresh_size_ = size();
  }

  Transcriber(Transcriber&&) noexcept = default;
  Transcriber& operator=(const Transcriber& other) { return *this = Transcriber{other}; }
  Transcriber& operator=(Transcriber&&) noexcept = default;
  ~Transcriber() = default;

  /// As `ArgumentReader::push`, but it may end inside a character. If it fails, only `json` is
  /// void.
  std::size_t push(std::string_view bytes, std::string& json) {
    constexpr std::size_t slack = 512;
    if (size() > 2 * fresh_size_ + slack) *this = Transcriber{*this};
    translator_->write_to(transcript_);
    Place place = place_;
    std::string begun = begun_marker_;
    std::size_t certain = given_;
    bool is_in_doubt = is_type_in_doubt(place);
    std::size_t taken = 0;
    for (; taken < bytes.size() && !is_closed(place); ++taken) {
      Place next = place;
      if (!translator_->step(next, symbol_of(bytes[taken]))) break;
      translator_->drop_between(place_.end, next);
      place = next;
      const bool was_in_doubt = std::exchange(is_in_doubt, is_type_in_doubt(place));
      if (is_in_doubt && !was_in_doubt) certain = common_part(place);
      if (is_before_key(place)) {
        begun += bytes[taken];
      } else {
        begun.clear();
      }
    }
    const bool is_done = taken < bytes.size() || is_closed(place);
    if (!is_in_doubt) certain = common_part(place);
    if (const std::optional<Reading> ended = is_done ? ending(place) : std::nullopt)
      certain = ended->last_written;
    append(certain, json);

    // Nothing below allocates.
    place_ = place;
    given_ = certain;
    begun_marker_ = std::move(begun);
    is_done_ = is_done;
    return taken;
  }

  [[nodiscard]] bool is_done() const { return is_done_; }

  /// What it has taken of an unfinished `before_key`.
  [[nodiscard]] std::string_view begun_marker() const { return begun_marker_; }

 private:
  /// What a copy might free.
  [[nodiscard]] std::size_t size() const {
    return place_.end + place_.threads_end + place_.text_end + place_.frames_end +
           transcript_.size();
  }

  [[nodiscard]] std::unique_ptr<Translator> make_translator() const {
    return std::make_unique<Translator>(*schema_->plan, schema_->in_bytes);
  }

  [[nodiscard]] const Reading& first_of(const Place& place) const {
    return translator_->readings_of(place)[0];
  }

  [[nodiscard]] bool is_closed(const Place& place) const {
    return first_of(place).at.phase == JsonPhase::at_end;
  }

  [[nodiscard]] bool is_before_key(const Place& place) const {
    return first_of(place).mode == Mode::marker && first_of(place).marker == MarkerName::before_key;
  }

  /// A marker that has only begun is no part of the arguments.
  std::optional<Reading> ending(const Place& place) {
    if (!is_before_key(place)) return translator_->ending(place);
    Reading between = first_of(place);
    between.mode = Mode::between;
    return translator_->ending(translator_->with_readings(place, {&between, 1}));
  }

  /// Such a value may be long, and its readings share none of it.
  [[nodiscard]] bool is_type_in_doubt(const Place& place) const {
    const auto is_raw = [](const Reading& reading) { return reading.mode == Mode::raw_string; };
    const std::span<const Reading> readings = translator_->readings_of(place);
    return first_of(place).mode == Mode::json &&
           std::any_of(readings.begin(), readings.end(), is_raw);
  }

  /// The last byte that all readings share.
  [[nodiscard]] std::size_t common_part(const Place& place) const {
    std::size_t common = first_of(place).last_written;
    for (const Reading& reading : translator_->readings_of(place)) {
      for (std::size_t other = reading.last_written; other != common;) {
        std::size_t& later = other > common ? other : common;
        later = transcript_[later].parent;
      }
    }
    return common;
  }

  void append(std::size_t last, std::string& json) const {
    const auto start = static_cast<std::ptrdiff_t>(json.size());
    for (; last != given_; last = transcript_[last].parent) json += transcript_[last].byte;
    std::reverse(json.begin() + start, json.end());
  }

  std::shared_ptr<const StyledSchema> schema_;
  std::unique_ptr<Translator> translator_;
  Place place_;
  Transcript transcript_ = Transcript(1);  // the first is the root
  std::size_t given_ = 0;                  // the last byte of it that has been given out
  std::string begun_marker_;
  std::size_t fresh_size_ = 0;  // when it was copied
  bool is_done_ = false;
};

}  // namespace tokendraw::detail::arguments
