// Writes stored/, into the folder that it is given. It was run once, with this release's headers.

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

#include "requests.hpp"
#include "scenes.hpp"

namespace pinned {

std::string saved_in_hex(const td::AnySampler& sampler) {
  std::string text;
  for (const std::byte byte : sampler.save()) {
    text += "0123456789abcdef"[std::to_integer<int>(byte) / 16];
    text += "0123456789abcdef"[std::to_integer<int>(byte) % 16];
  }
  return text;
}

void write_sampler(std::ostream& out, const Scene& scene) {
  td::AnySampler sampler = scene.fresh();
  scene.advance(sampler);
  out << scene.name << '\n'
      << sampler.describe() << '\n'
      << saved_in_hex(sampler) << '\n'
      << sequel(sampler, scene.width, scene.rest) << "\n\n";
}

void write_record(std::ostream& out, const std::filesystem::path& folder, const Request& request) {
  const td::Config config = config_of(request);
  std::ofstream{folder / (request.name + ".json"), std::ios::binary} << config.to_json();
  const td::AnySampler sampler = begun(sampler_of(config));
  out << request.name << '\n'
      << sampler.describe() << '\n'
      << saved_in_hex(sampler) << '\n'
      << rest_of_reply(sampler) << "\n\n";
}

}  // namespace pinned

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: write_stored FOLDER\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  int status = 0;
  const auto attempt = [&](const std::string& name, const auto& write) {
    try {
      write();
    } catch (const tokendraw::Error& error) {
      std::cerr << name << ": " << error.what() << '\n';
      status = 1;
    }
  };
  std::ofstream records{folder / "records.txt", std::ios::binary};
  for (const pinned::Request& request : pinned::all_requests())
    attempt(request.name, [&] { pinned::write_record(records, folder, request); });
  std::ofstream samplers{folder / "samplers.txt", std::ios::binary};
  for (const pinned::Scene& scene : pinned::all_scenes())
    attempt(scene.name, [&] { pinned::write_sampler(samplers, scene); });
  return status;
}
