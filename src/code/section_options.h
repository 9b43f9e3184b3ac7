// The user's say in how globals are grouped into sections.

#ifndef FLOE_SRC_CODE_SECTION_OPTIONS_H_
#define FLOE_SRC_CODE_SECTION_OPTIONS_H_

namespace floe {

// Whether each function, and each variable, gets a section of its own for the linker to discard.
struct SectionOptions {
  bool function_sections = false;
  bool data_sections = false;
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_SECTION_OPTIONS_H_
