// Loads a generated YAML document and writes it out again, each time from the last one's text.
#include <stdio.h>
#include <stdlib.h>
#include <yaml.h>

#include "corpus.h"

int main(int, char** argv) {
  enum { kItems = 1000, kRoom = 200 * kItems };
  static char text[kRoom];
  size_t size = 0;
  uint32_t state = 1;
  for (int i = 0; i < kItems; ++i) {
    size += sprintf(text + size, "- id: %d\n  sizes: [%u, 'x''l']\n  note: |\n    caf\u00e9\n", i,
                    Random(&state, 1000));
  }
  for (int round = 0; round < atoi(argv[1]); ++round) {
    yaml_parser_t parser;
    yaml_emitter_t emitter;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (yaml_char_t*)text, size);
    if (!yaml_parser_load(&parser, &document)) return 1;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_indent(&emitter, 2 + round % 5);
    yaml_emitter_set_output_string(&emitter, (yaml_char_t*)text, kRoom, &size);
    if (!yaml_emitter_dump(&emitter, &document)) return 1;
    printf("%zu bytes, %08x\n", size, Hash(text, size));
    yaml_emitter_delete(&emitter);
    yaml_parser_delete(&parser);
  }
}
