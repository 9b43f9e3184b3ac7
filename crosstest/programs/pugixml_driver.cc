// Builds, prints, parses and queries an XML document.
#include <cstdio>
#include <functional>
#include <pugixml.hpp>
#include <sstream>
#include <string>

int main(int, char** argv) {
  pugi::xml_document document;
  pugi::xml_node shop = document.append_child("shop");
  for (int i = 0; i < 400 * std::stoi(argv[1]); ++i) {
    pugi::xml_node item = shop.append_child("item");
    item.append_attribute("id") = i;
    item.append_attribute("price") = i * 7919 % 1000;
    item.append_child("name").text() = ("nuts & bolts, size " + std::to_string(i % 97)).c_str();
  }
  for (int round = 0; round < 12; ++round) {
    std::ostringstream stream;
    document.save(stream);
    const std::string text = stream.str();
    if (!document.load_string(text.c_str())) return 1;
    std::printf("%zu bytes, hash %zx:", text.size(), std::hash<std::string>()(text));
    for (const char* query : {"count(//item[contains(name, '42')])", "sum(/shop/item/@price)",
                              "count(//item[@price > 500]/name | //item[@id mod 3 = 0])"}) {
      std::printf(" %g", pugi::xpath_query(query).evaluate_number(document));
    }
    std::puts("");
  }
}
