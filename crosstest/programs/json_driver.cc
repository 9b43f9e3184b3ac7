// Builds, prints, parses and converts JSON documents, and has the library report bad ones.
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

using nlohmann::json;

namespace {

json Record(int i) {
  return {{"id", i},
          {"name", "n\u00e4me " + std::to_string(i * 7919)},
          {"ratio", i / 7.0},
          {"tags", {i % 2 == 0, nullptr, -i * 1000000007LL}}};
}

template <typename Action>
void Report(Action action) {
  try {
    std::puts(action().dump().c_str());
  } catch (const json::parse_error& error) {
    std::printf("at byte %zu: %s\n", error.byte, error.what());
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}

}  // namespace

int main(int, char** argv) {
  json records;
  for (int i = 0; i < 100 * std::stoi(argv[1]); ++i) records.push_back(Record(i));
  const std::string text = records.dump(2);
  std::printf("%zu bytes, hash %zx\n", text.size(), std::hash<std::string>()(text));
  std::printf("same after parsing: %d\n", json::parse(text) == records);
  std::printf("same after CBOR: %d\n", json::from_cbor(json::to_cbor(records)) == records);

  const std::string sample = records[3].dump();
  for (size_t size = 0; size <= sample.size(); size += 5) {
    Report([&] { return json::parse(sample.substr(0, size)); });
  }
  Report([&] { return json::parse("1e999"); });
  Report([&] { return records.at(1u << 30); });
  Report([&] { return json(records[0]["name"].get<int>()); });
  Report([&] { return records[5].flatten(); });
}
