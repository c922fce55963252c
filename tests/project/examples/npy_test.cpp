#include "common/npy.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/caps.hpp"
#include "support/real_rows.hpp"

namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::string_literals;

std::string npy_file(const std::string& header, const std::string& data, char version = 1) {
  std::string length{static_cast<char>(header.size()), static_cast<char>(header.size() >> 8U)};
  length.resize(version == 1 ? 2 : 4);
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

std::string npy_array(const std::string& type, const std::string& shape, const std::string& data,
                      const std::string& fortran = "False") {
  return npy_file(
      "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", } \n",
      data);
}

std::vector<float> npy_values(const std::string& file) { return common::parse_npy(file)->values; }

std::string npy_error(const std::string& file) {
  const auto matrix = common::parse_npy(file);
  return matrix ? "no error" : matrix.error().what();
}

const std::string one_and_minus_two = "\0\0\x80\x3f\0\0\0\xc0"s;

}  // namespace

TEST_CASE("a .npy file may hold any float type in either byte order") {
  const std::vector<float> expected{1, -2};
  CHECK(npy_values(npy_array("<f4", "(2,)", one_and_minus_two)) == expected);
  CHECK(npy_values(npy_array(">f4", "(2,)", "\x3f\x80\0\0\xc0\0\0\0"s)) == expected);
  CHECK(npy_values(npy_array("<f2", "(2,)", "\0\x3c\0\xc0"s)) == expected);
  CHECK(npy_values(npy_array(">f8", "(1,)", "\xc0\0\0\0\0\0\0\0"s)) == std::vector<float>{-2});
  CHECK(npy_values(npy_array(">f2", "(2,)", "\xfc\0\0\1"s)) ==
        std::vector<float>{-HUGE_VALF, 0x1p-24F});
}

TEST_CASE("a .npy header may have any version, key order and spacing") {
  const std::string header = R"({"shape":(1L,2L),"fortran_order":False,"descr":"<f4"})";
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(npy_values(npy_file(header, one_and_minus_two, version)) == std::vector<float>{1, -2});
  }
}

TEST_CASE("the last axis of a .npy file is the vocabulary, in either layout") {
  const std::string one_to_six = "\x3c\0\x40\0\x42\0\x44\0\x45\0\x46\0"s;
  const auto matrix = common::parse_npy(npy_array(">f2", "(1, 2, 3)", one_to_six)).value();
  CHECK(matrix.rows == 2);
  CHECK(matrix.row(1)[0] == 4);
  CHECK(npy_values(npy_array(">f2", "(2, 3)", one_to_six, "True")) ==
        std::vector<float>{1, 3, 5, 2, 4, 6});
}

TEST_CASE("a .npy header of many axes costs no time for each value") {
  const support::Caps caps{32, 5};
  std::string shape = "(";
  while (shape.size() < 60'000) shape += "1,";
  std::string data(400'000, '\0');
  data[2] = '\x3c';
  const auto matrix =
      common::parse_npy(npy_array(">f2", shape + "2,100000)", data, "True")).value();
  CHECK(matrix.row(1)[0] == 1);
}

TEST_CASE("a bad .npy file gets an error that names the cause") {
  const std::string& data = one_and_minus_two;
  CHECK_THAT(npy_error("1.0, 2.0"), ContainsSubstring("not a .npy file"));
  CHECK_THAT(npy_error("PK\3\4"), ContainsSubstring("zip archive"));
  CHECK_THAT(npy_error(npy_file("{}", data, 4)), ContainsSubstring("version 4"));
  CHECK_THAT(npy_error(npy_file("{'descr': [('a', '<f4')]}", data)), ContainsSubstring("header"));
  CHECK_THAT(npy_error(npy_array("<i4", "(2,)", data)), ContainsSubstring("'<i4'"));
  CHECK_THAT(npy_error(npy_array("<f4", "()", data)), ContainsSubstring("single number"));
  CHECK_THAT(npy_error(npy_array("<f4", "(0, 2)", "")), ContainsSubstring("empty"));
  CHECK_THAT(npy_error(npy_array("<f4", "(1,)", data)), ContainsSubstring("4 bytes follow"));
  CHECK_THAT(npy_error(npy_array("<f4", "(2, 9223372036854775809)", data)),
             ContainsSubstring("cut short"));
  CHECK_THAT(common::read_npy(".").error().what(), ContainsSubstring("cannot be read"));
  CHECK_THAT(common::read_npy("absent.npy").error().what(), ContainsSubstring("absent.npy"));

  const std::string whole = npy_array("<f4", "(2,)", data);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_FALSE(common::parse_npy(whole.substr(0, size)));
  }
}

TEST_CASE("the recorded rows cover a small and a large vocabulary") {
  const auto& models = support::real_rows();
  if (models.empty()) SKIP_OUTSIDE_CI("no recorded logits: run .ci/setup");
  CHECK(models.front().logits.rows >= 8);
  CHECK(models.back().logits.columns > 128'000);
  const auto file = support::cache_folder() / "logits" / (models.front().model + ".npy");
  const bool same_values = common::read_npy(file).value().values == models.front().logits.values;
  CHECK(same_values);
}
