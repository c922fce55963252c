// A sampler driven through standard input, for the comparisons with NumPy and Transformers.
// `replay --list` names the kernel sets, and `replay NAME` uses one. A command is a line:
//   stage NAME NUMBER... | ID... | ID...   adds a stage to the next sampler
//   start SEED STREAM ID...                builds it, with that prompt
//   f32, f16, bf16, guidance, mask COUNT   that many raw values follow the line
//   cumulative, race                       sets its draw rule
//   accept ID, rollback COUNT, seek POSITION
//   draw COUNT                             writes that many independent int32 tokens
//   distribution                           writes a float64 for each token, -1 where it is cut
//   rows, proposals COUNT WIDTH            the target's float32 rows follow, or the draft's float64
//   rejection, matching ID...              verifies that draft; writes the number of its tokens
//                                          that stay, the number emitted, and those

#include <iostream>
#include <iterator>
#include <sstream>

#include "support/stage_spec.hpp"
#include "tokendraw/decode/speculation.hpp"

namespace td = tokendraw;

namespace {

class Replay {
 public:
  explicit Replay(const td::Kernels& kernels) : kernels_{kernels} {}

  void obey(std::istringstream line) {
    const auto command = next<std::string>(line);
    if (command == "stage") return add_stage(line);
    if (command == "start") return start(line);
    if (command == "distribution") return write_distribution();
    if (command == "cumulative") return sampler_.set_draw_rule(td::DrawRule::cumulative);
    if (command == "race") return sampler_.set_draw_rule(td::DrawRule::race);
    if (command == "rejection") return write_verdict(td::Acceptance::rejection, line);
    if (command == "matching") return write_verdict(td::Acceptance::matching, line);
    if (command == "seek") return sampler_.generator().philox()->seek(next<std::uint64_t>(line));
    const auto number = next<td::Token>(line);
    if (command == "rollback") return sampler_.rollback(number);
    if (command == "rows") return read_rows(target_rows_, number, next<int>(line));
    if (command == "proposals") return read_rows(proposals_, number, next<int>(line));
    if (command == "accept") return sampler_.accept(number);
    if (command == "draw") return write_draws(number);
    if (command == "guidance") return read(guidance_, number);
    if (command == "mask") return read(mask_, number);
    if (command == "f32") {
      read(floats_, number);
      logits_ = floats_;
    } else if (command == "f16" || command == "bf16") {
      read(halves_, number);
      logits_ = command == "f16" ? td::Logits::f16(halves_) : td::Logits::bf16(halves_);
    } else {
      throw std::invalid_argument{"no command is named " + command};
    }
  }

 private:
  template <std::semiregular T>
  static T next(std::istream& line) {
    T value{};
    if (!(line >> value)) throw std::invalid_argument{"a command is cut short"};
    return value;
  }

  template <std::semiregular T>
  static void read(std::vector<T>& values, int count) {
    values.resize(static_cast<std::size_t>(count));
    std::cin.read(reinterpret_cast<char*>(values.data()),
                  std::ssize(std::as_bytes(std::span{values})));
  }

  template <std::semiregular T>
  static void read_rows(std::vector<std::vector<T>>& rows, int count, int width) {
    rows.resize(static_cast<std::size_t>(count));
    for (std::vector<T>& row : rows) read(row, width);
  }

  template <std::semiregular T>
  static void write(const std::vector<T>& values) {
    std::cout
        .write(reinterpret_cast<const char*>(values.data()),
               std::ssize(std::as_bytes(std::span{values})))
        .flush();
  }

  void add_stage(std::istream& line) {
    support::StageSpec& spec = specs_.emplace_back(support::StageSpec{next<std::string>(line)});
    for (std::string word; line >> word;) {
      if (word == "|") {
        spec.lists.emplace_back();
      } else if (spec.lists.empty()) {
        spec.numbers.push_back(std::stod(word));
      } else {
        spec.lists.back().push_back(std::stoi(word));
      }
    }
  }

  void start(std::istream& line) {
    const td::Philox generator{next<std::uint64_t>(line), next<std::uint64_t>(line)};
    sampler_ = support::make_sampler(specs_, generator, kernels_);
    sampler_.prompt(std::vector<td::Token>(std::istream_iterator<td::Token>{line}, {}));
    specs_.clear();
    guidance_.clear();
    mask_.clear();
  }

  [[nodiscard]] td::StepInputs inputs() const {
    td::StepInputs inputs;
    if (sampler_.find<td::Bitmask>() != nullptr) inputs.mask = mask_;
    if (sampler_.find<td::Guidance>() != nullptr) inputs.guidance = guidance_;
    return inputs;
  }

  void write_draws(int count) {
    std::vector<td::Token> tokens(static_cast<std::size_t>(count));
    for (td::Token& token : tokens) {
      if (&token != tokens.data()) sampler_.renew_noise();
      token = sampler_.draw(logits_, inputs());
    }
    write(tokens);
  }

  void write_verdict(td::Acceptance acceptance, std::istream& line) {
    const std::vector<td::Token> draft(std::istream_iterator<td::Token>{line}, {});
    const td::Verdict verdict =
        acceptance == td::Acceptance::rejection
            ? td::verify(sampler_, draft, proposals_, target_rows_)
            : td::verify(sampler_, draft, target_rows_, {.acceptance = acceptance});
    write(std::vector{static_cast<td::Token>(verdict.accepted),
                      static_cast<td::Token>(verdict.tokens.size())});
    write(verdict.tokens);
  }

  void write_distribution() const {
    std::vector<double> probabilities(static_cast<std::size_t>(logits_.size()), -1);
    for (const auto [id, p] : sampler_.distribution(logits_, inputs()))
      probabilities.begin()[id] = p;
    write(probabilities);
  }

  const td::Kernels& kernels_;
  std::vector<support::StageSpec> specs_;
  td::AnySampler sampler_{td::AnyStage{}, td::Philox{0}};
  std::vector<float> floats_;
  std::vector<float> guidance_;
  std::vector<std::uint16_t> halves_;
  std::vector<std::uint32_t> mask_;
  td::Logits logits_;
  std::vector<std::vector<float>> target_rows_;
  std::vector<std::vector<double>> proposals_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::string_view wanted = argc > 1 ? argv[1] : td::default_kernels().name;
  for (const td::Kernels* kernels : td::supported_kernels()) {
    if (wanted == "--list") std::cout << kernels->name << '\n';
    if (wanted != kernels->name) continue;
    Replay replay{*kernels};
    for (std::string line; std::getline(std::cin, line);) replay.obey(std::istringstream{line});
    return 0;
  }
  return wanted == "--list" ? 0 : 2;
}
