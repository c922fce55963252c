#pragma once

// An experiment as text for a terminal.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/lab/figures.hpp"

namespace lab {

inline std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80;
  }));
}

inline std::string left(const std::string& text, std::size_t width) {
  return text + std::string(width - std::min(width, width_of(text)), ' ');
}

inline std::string right(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, width_of(text)), ' ') + text;
}

/// A bar of `share` of `width` cells, in eighths of a cell.
inline std::string bar(double share, std::size_t width) {
  constexpr std::array<std::string_view, 8> ends{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths =
      static_cast<std::size_t>(std::lround(share * 8 * static_cast<double>(width)));
  std::string text;
  for (std::size_t cell = 0; cell < eighths / 8; ++cell) text += "█";
  return left(text.append(ends[eighths % 8]), width);
}

class Charts {
 public:
  Charts(const Experiment& lab, bool color) : lab_{lab}, stages_{lab.steps.stages}, color_{color} {
    for (const td::Token id : lab.shown)
      label_width_ = std::max(label_width_, width_of(short_label(lab, id)) + 2);
  }

  std::string draw() {
    summary();
    for (std::size_t first = 0; first < stages_.size(); first += stages_a_band)
      band(stages_.subspan(first, std::min(stages_a_band, stages_.size() - first)));
    if (lab_.draws > 0) histogram();
    return out_;
  }

 private:
  static constexpr std::size_t stages_a_band = 4;
  static constexpr std::size_t column = 21;
  static constexpr std::string_view bold = "1";
  static constexpr std::string_view faint = "2";
  static constexpr std::string_view red = "31";
  static constexpr std::string_view green = "32";
  static constexpr std::string_view cyan = "36";

  [[nodiscard]] std::string paint(std::string_view style, const std::string& text) const {
    return color_ ? td::detail::concat("\x1b[", style, "m", text, "\x1b[0m") : text;
  }

  void line(const std::string& text) {
    out_ += text.substr(0, text.find_last_not_of(' ') + 1) + '\n';
  }

  void summary() {
    line(paint(bold, "   kept    mass  entropy  choices  stage"));
    for (const td::StageEffect& effect : stages_) {
      line(right(std::to_string(effect.kept.size()), 7) + right(percent(effect.mass), 8) +
           right(fixed(effect.entropy, 3), 9) + right(fixed(std::exp(effect.entropy), 1), 9) +
           "  " + effect.stage);
    }
  }

  [[nodiscard]] std::string cell(const td::StageEffect& effect, td::Token id, double scale) const {
    if (const std::optional<double> share = effect.probability(id))
      return right(percent(*share), 6) + " " + paint(cyan, bar(*share / scale, column - 9)) + "  ";
    if (lab_.steps.removed_by(id) == &effect) return paint(red, left("   cut ✗", column));
    return paint(faint, left("     ·", column));
  }

  /// Stages side by side. All bands share one scale.
  void band(std::span<const td::StageEffect> stages) {
    const double scale = largest_probability(lab_.steps);
    std::string heading = left("", label_width_);
    for (const td::StageEffect& effect : stages) heading += left(" " + name_of(effect), column);
    line("");
    line(paint(bold, heading));
    for (const td::Token id : lab_.shown) {
      std::string text = left(short_label(lab_, id), label_width_);
      for (const td::StageEffect& effect : stages) text += cell(effect, id, scale);
      line(text);
    }
    const std::size_t hidden = lab_.row.logits.size() - lab_.shown.size();
    if (hidden > 0) line(paint(faint, td::detail::concat("and ", hidden, " more tokens")));
  }

  void histogram() {
    const double scale = largest_count(lab_);
    const std::size_t digits = std::to_string(lab_.draws).size() + 2;
    const std::string title =
        td::detail::concat(" ", lab_.draws, " draws, seed ", lab_.config.generator().seed());
    line("");
    line(paint(bold, left("", label_width_) + left(title, digits + 36) + " expected"));
    for (const auto& [name, drawn, expected] : tallies(lab_)) {
      line(left(name, label_width_) + right(fixed(drawn, 0), digits) + " " +
           paint(green, bar(std::min(drawn / scale, 1.0), 33)) + "  " +
           right(fixed(expected, 1), digits) + " " +
           paint(cyan, bar(std::min(expected / scale, 1.0), 33)));
    }
  }

  const Experiment& lab_;
  std::span<const td::StageEffect> stages_;
  bool color_;
  std::size_t label_width_ = 8;
  std::string out_;
};

}  // namespace lab
