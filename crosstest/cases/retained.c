// Nothing refers to these. The gc-sections suite checks which of them the linker keeps.
#define RETAINED __attribute__((used, retain))

RETAINED static int kept_function(void) { return 1; }
RETAINED static int kept_data = 2;
RETAINED static int kept_zeros;
RETAINED static const char kept_text[] = "text";
RETAINED __attribute__((section(".data.notes"))) static int kept_in_section = 3;
__attribute__((used, section(".data.other"))) static int dropped_in_section = 4;

int main(void) { return 0; }
