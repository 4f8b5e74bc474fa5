/*
 * One entry for each layout that a library has given a type. The first that fits is taken. Offsets
 * and sizes come from the DWARF of the members that an entry names.
 */
#include "resolver/value/standard/layout.h"

/* clang-format off */
const struct layout layouts[] = {
	/* libstdc++ */
	{LAYOUT_CXX, "basic_string<", STANDARD_STRING, read_counted,
	 {"_M_dataplus._M_p", "_M_string_length"}},
	{LAYOUT_CXX, "basic_string<", STANDARD_STRING, read_shared_string, {"_M_dataplus._M_p"}},
	{LAYOUT_CXX, "basic_string_view<", STANDARD_STRING, read_counted, {"_M_str", "_M_len"}},
	{LAYOUT_CXX, "vector<bool,", STANDARD_BITS, read_bit_range,
	 {"_M_impl._M_start._M_p", "_M_impl._M_finish._M_p", "_M_impl._M_finish._M_offset"}},
	{LAYOUT_CXX, "vector<", STANDARD_SEQUENCE, read_range,
	 {"_M_impl._M_start", "_M_impl._M_finish"}},
	{LAYOUT_CXX, "span<", STANDARD_SEQUENCE, read_counted,
	 {"_M_ptr", "_M_extent._M_extent_value"}},
	{LAYOUT_CXX, "span<", STANDARD_SEQUENCE, read_fixed_span, {"_M_ptr"}},
	{LAYOUT_CXX, "optional<", STANDARD_OPTIONAL, read_optional,
	 {"_M_payload._M_engaged", "_M_payload._M_payload._M_value"}},
	{LAYOUT_CXX, "unique_ptr<", STANDARD_POINTER, read_pointer,
	 {"_M_t._M_t._Head_base<0._M_head_impl"}},
	{LAYOUT_CXX, "shared_ptr<", STANDARD_POINTER, read_pointer, {"_M_ptr"}},

	/* libc++. Of two entries for one form, the first is version 21's and the second 14's. */
	{LAYOUT_CXX, "basic_string<", STANDARD_STRING, read_flagged_string,
	 {"__rep_.__l.__data_", "__rep_.__l.__size_", "__rep_.__s.__data_", "__rep_.__s.__size_",
	  "__rep_.__s.__is_long_"}},
	{LAYOUT_CXX, "basic_string<", STANDARD_STRING, read_flagged_string, /* 15 to 19 */
	 {"__r_.__value_.__l.__data_", "__r_.__value_.__l.__size_", "__r_.__value_.__s.__data_",
	  "__r_.__value_.__s.__size_", "__r_.__value_.__s.__is_long_"}},
	{LAYOUT_CXX, "basic_string<", STANDARD_STRING, read_masked_string,
	 {"__r_.__value_.__l.__data_", "__r_.__value_.__l.__size_", "__r_.__value_.__s.__data_",
	  "__r_.__value_.__s.__size_", "__r_.__value_.__l.__cap_"}},
	{LAYOUT_CXX, "basic_string_view<", STANDARD_STRING, read_counted, {"__data_", "__size_"}},
	{LAYOUT_CXX, "basic_string_view<", STANDARD_STRING, read_counted, {"__data", "__size"}},
	{LAYOUT_CXX, "vector<bool,", STANDARD_BITS, read_counted, {"__begin_", "__size_"}},
	{LAYOUT_CXX, "vector<", STANDARD_SEQUENCE, read_range, {"__begin_", "__end_"}},
	{LAYOUT_CXX, "span<", STANDARD_SEQUENCE, read_counted, {"__data_", "__size_"}},
	{LAYOUT_CXX, "span<", STANDARD_SEQUENCE, read_counted, {"__data", "__size"}},
	{LAYOUT_CXX, "span<", STANDARD_SEQUENCE, read_fixed_span, {"__data_"}},
	{LAYOUT_CXX, "span<", STANDARD_SEQUENCE, read_fixed_span, {"__data"}},
	{LAYOUT_CXX, "optional<", STANDARD_OPTIONAL, read_optional, {"__engaged_", "__val_"}},
	{LAYOUT_CXX, "unique_ptr<", STANDARD_POINTER, read_pointer, {"__ptr_"}},
	{LAYOUT_CXX, "unique_ptr<", STANDARD_POINTER, read_pointer, {"__ptr_.__value_"}},
	{LAYOUT_CXX, "shared_ptr<", STANDARD_POINTER, read_pointer, {"__ptr_"}},

	/* Rust. A Box of a value is a plain pointer in DWARF, so referent.c has it. */
	{LAYOUT_RUST, "String", STANDARD_STRING, read_counted,
	 {"vec.buf.inner.ptr.pointer.pointer", "vec.len"}},
	{LAYOUT_RUST, "String", STANDARD_STRING, read_counted,
	 {"vec.buf.ptr.pointer.pointer", "vec.len"}},
	{LAYOUT_RUST, "Vec<", STANDARD_SEQUENCE, read_rust_vec,
	 {"buf.inner.ptr.pointer.pointer", "len"}},
	{LAYOUT_RUST, "Vec<", STANDARD_SEQUENCE, read_rust_vec, {"buf.ptr.pointer.pointer", "len"}},
	{LAYOUT_RUST, "&str", STANDARD_STRING, read_counted, {"data_ptr", "length"}},
	{LAYOUT_RUST, "&mut str", STANDARD_STRING, read_counted, {"data_ptr", "length"}},
	{LAYOUT_RUST, "*const str", STANDARD_STRING, read_counted, {"data_ptr", "length"}},
	{LAYOUT_RUST, "*mut str", STANDARD_STRING, read_counted, {"data_ptr", "length"}},
	{LAYOUT_RUST, "alloc::boxed::Box<str,", STANDARD_STRING, read_counted,
	 {"data_ptr", "length"}},
	{LAYOUT_RUST, "&[", STANDARD_SEQUENCE, read_counted, {"data_ptr", "length"}},
	{LAYOUT_RUST, "&mut [", STANDARD_SEQUENCE, read_counted, {"data_ptr", "length"}},
	{LAYOUT_RUST, "*const [", STANDARD_SEQUENCE, read_counted, {"data_ptr", "length"}},
	{LAYOUT_RUST, "*mut [", STANDARD_SEQUENCE, read_counted, {"data_ptr", "length"}},
	{LAYOUT_RUST, "alloc::boxed::Box<[", STANDARD_SEQUENCE, read_counted,
	 {"data_ptr", "length"}},

	/* Go. A string or a slice has the name that the program gave its type. */
	{LAYOUT_GO, NULL, STANDARD_STRING, read_go_string, {"str", "len"}},
	{LAYOUT_GO, NULL, STANDARD_SEQUENCE, read_go_slice, {"array", "len"}},
	{LAYOUT_GO, "runtime.iface", STANDARD_INTERFACE, read_go_interface, {"tab"}},
	{LAYOUT_GO, "runtime.eface", STANDARD_INTERFACE, read_go_interface, {"_type"}},
};
/* clang-format on */

const size_t layout_count = G_N_ELEMENTS(layouts);
