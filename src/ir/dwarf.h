// The numbers of DWARF 5's chapter 7 that Floe reads in debug metadata, or writes.

#ifndef FLOE_SRC_IR_DWARF_H_
#define FLOE_SRC_IR_DWARF_H_

#include <cstdint>

namespace floe {

// clang-format off
// NOLINTBEGIN(readability-identifier-naming): the standard's names.
enum DwarfTag : uint16_t {
  DW_TAG_array_type = 0x01, DW_TAG_class_type = 0x02, DW_TAG_enumeration_type = 0x04,
  DW_TAG_formal_parameter = 0x05, DW_TAG_label = 0x0a, DW_TAG_lexical_block = 0x0b,
  DW_TAG_member = 0x0d, DW_TAG_pointer_type = 0x0f, DW_TAG_reference_type = 0x10,
  DW_TAG_compile_unit = 0x11, DW_TAG_structure_type = 0x13, DW_TAG_subroutine_type = 0x15,
  DW_TAG_typedef = 0x16, DW_TAG_union_type = 0x17, DW_TAG_unspecified_parameters = 0x18,
  DW_TAG_variant = 0x19, DW_TAG_inheritance = 0x1c, DW_TAG_inlined_subroutine = 0x1d,
  DW_TAG_module = 0x1e, DW_TAG_ptr_to_member_type = 0x1f, DW_TAG_subrange_type = 0x21,
  DW_TAG_base_type = 0x24, DW_TAG_const_type = 0x26, DW_TAG_enumerator = 0x28, DW_TAG_friend = 0x2a,
  DW_TAG_subprogram = 0x2e, DW_TAG_template_type_parameter = 0x2f, DW_TAG_variant_part = 0x33,
  DW_TAG_variable = 0x34, DW_TAG_volatile_type = 0x35, DW_TAG_restrict_type = 0x37,
  DW_TAG_namespace = 0x39, DW_TAG_unspecified_type = 0x3b, DW_TAG_rvalue_reference_type = 0x42,
  DW_TAG_atomic_type = 0x47, DW_TAG_GNU_template_template_param = 0x4106,
  DW_TAG_GNU_template_parameter_pack = 0x4107,
};

enum DwarfAttribute : uint16_t {
  DW_AT_location = 0x02, DW_AT_name = 0x03, DW_AT_byte_size = 0x0b, DW_AT_bit_size = 0x0d,
  DW_AT_stmt_list = 0x10, DW_AT_low_pc = 0x11, DW_AT_high_pc = 0x12, DW_AT_language = 0x13,
  DW_AT_discr = 0x15, DW_AT_discr_value = 0x16, DW_AT_import = 0x18, DW_AT_comp_dir = 0x1b,
  DW_AT_const_value = 0x1c, DW_AT_containing_type = 0x1d, DW_AT_default_value = 0x1e,
  DW_AT_inline = 0x20, DW_AT_lower_bound = 0x22, DW_AT_producer = 0x25, DW_AT_prototyped = 0x27,
  DW_AT_upper_bound = 0x2f, DW_AT_abstract_origin = 0x31, DW_AT_accessibility = 0x32,
  DW_AT_artificial = 0x34, DW_AT_calling_convention = 0x36, DW_AT_count = 0x37,
  DW_AT_data_member_location = 0x38, DW_AT_decl_file = 0x3a, DW_AT_decl_line = 0x3b,
  DW_AT_declaration = 0x3c, DW_AT_encoding = 0x3e, DW_AT_external = 0x3f, DW_AT_frame_base = 0x40,
  DW_AT_friend = 0x41, DW_AT_specification = 0x47, DW_AT_type = 0x49, DW_AT_virtuality = 0x4c,
  DW_AT_vtable_elem_location = 0x4d, DW_AT_ranges = 0x55, DW_AT_call_column = 0x57,
  DW_AT_call_file = 0x58, DW_AT_call_line = 0x59, DW_AT_explicit = 0x63,
  DW_AT_object_pointer = 0x64, DW_AT_main_subprogram = 0x6a, DW_AT_data_bit_offset = 0x6b,
  DW_AT_enum_class = 0x6d, DW_AT_linkage_name = 0x6e, DW_AT_str_offsets_base = 0x72,
  DW_AT_addr_base = 0x73, DW_AT_reference = 0x77, DW_AT_rvalue_reference = 0x78,
  DW_AT_noreturn = 0x87, DW_AT_alignment = 0x88, DW_AT_export_symbols = 0x89, DW_AT_deleted = 0x8a,
  DW_AT_GNU_vector = 0x2107, DW_AT_GNU_template_name = 0x2110,
};

enum DwarfForm : uint8_t {
  DW_FORM_addr = 0x01, DW_FORM_data2 = 0x05, DW_FORM_data4 = 0x06, DW_FORM_string = 0x08,
  DW_FORM_block1 = 0x0a, DW_FORM_sdata = 0x0d, DW_FORM_strp = 0x0e, DW_FORM_udata = 0x0f,
  DW_FORM_ref_addr = 0x10, DW_FORM_ref4 = 0x13, DW_FORM_sec_offset = 0x17, DW_FORM_exprloc = 0x18,
  DW_FORM_flag_present = 0x19, DW_FORM_strx = 0x1a, DW_FORM_addrx = 0x1b, DW_FORM_data16 = 0x1e,
};

enum DwarfOperation : uint16_t {
  DW_OP_addr = 0x03, DW_OP_deref = 0x06, DW_OP_const4u = 0x0c, DW_OP_const8u = 0x0e,
  DW_OP_constu = 0x10, DW_OP_consts = 0x11, DW_OP_dup = 0x12, DW_OP_over = 0x14, DW_OP_and = 0x1a,
  DW_OP_div = 0x1b, DW_OP_minus = 0x1c, DW_OP_mod = 0x1d, DW_OP_mul = 0x1e, DW_OP_neg = 0x1f,
  DW_OP_not = 0x20, DW_OP_or = 0x21, DW_OP_plus = 0x22, DW_OP_plus_uconst = 0x23, DW_OP_shl = 0x24,
  DW_OP_shr = 0x25, DW_OP_shra = 0x26, DW_OP_xor = 0x27, DW_OP_eq = 0x29, DW_OP_ge = 0x2a,
  DW_OP_gt = 0x2b, DW_OP_le = 0x2c, DW_OP_lt = 0x2d, DW_OP_ne = 0x2e, DW_OP_lit0 = 0x30,
  DW_OP_lit31 = 0x4f, DW_OP_reg0 = 0x50, DW_OP_breg0 = 0x70, DW_OP_regx = 0x90, DW_OP_fbreg = 0x91,
  DW_OP_piece = 0x93, DW_OP_deref_size = 0x94, DW_OP_form_tls_address = 0x9b,
  DW_OP_bit_piece = 0x9d, DW_OP_implicit_value = 0x9e, DW_OP_stack_value = 0x9f,
  // Only in metadata.
  DW_OP_LLVM_fragment = 0x1000, DW_OP_LLVM_convert = 0x1001, DW_OP_LLVM_tag_offset = 0x1002,
  DW_OP_LLVM_entry_value = 0x1003, DW_OP_LLVM_arg = 0x1005, DW_OP_LLVM_extract_bits_sext = 0x1006,
  DW_OP_LLVM_extract_bits_zext = 0x1007,
};

enum DwarfEncoding : uint8_t {
  DW_ATE_signed = 0x05, DW_ATE_signed_char = 0x06,
};

enum DwarfLanguage : uint16_t {
  DW_LANG_C99 = 0x0c, DW_LANG_Rust = 0x1c, DW_LANG_C11 = 0x1d, DW_LANG_C_plus_plus_14 = 0x21,
};

enum DwarfLineCode : uint8_t {
  DW_LNS_advance_pc = 0x02, DW_LNS_advance_line = 0x03, DW_LNS_set_file = 0x04,
  DW_LNS_set_column = 0x05, DW_LNS_negate_stmt = 0x06, DW_LNS_set_prologue_end = 0x0a,
  DW_LNE_end_sequence = 0x01, DW_LNE_set_address = 0x02,
  DW_LNCT_path = 0x01, DW_LNCT_directory_index = 0x02, DW_LNCT_MD5 = 0x05,
};

enum DwarfCode : uint8_t {
  DW_UT_compile = 0x01, DW_CC_pass_by_reference = 0x04, DW_CC_pass_by_value = 0x05,
  DW_INL_inlined = 0x01,
  DW_RLE_end_of_list = 0x00, DW_RLE_offset_pair = 0x04,  // Location lists have the same two.
  DW_RLE_base_address = 0x05, DW_RLE_start_end = 0x06, DW_LLE_base_addressx = 0x01,
};
// NOLINTEND(readability-identifier-naming)
// clang-format on

}  // namespace floe

#endif  // FLOE_SRC_IR_DWARF_H_
