/* The daemon takes a parser's fields with parts only as resolver/plan/plan.h promises them. */
#include "fs/filter/filter_parse.h"
#include "tests/unit/answers.h"
#include "tests/unit/sample.h"
#include "tests/unit/suite.h"

#include <string.h>

enum {
	VARIANT,
	LIST,
	ELEMENT,
	LAST_ELEMENT,
	MEMBER,
	OWN_FIELDS
};

static struct field *add_part(struct site *site, enum field_shape shape, unsigned depth,
			      uint64_t when)
{
	struct field *field =
		field_new("whole.part", shape == SHAPE_VARIANT ? FIELD_ENUM : FIELD_UNSIGNED);

	field->size = 1;
	field->number = formula_new(&(struct formula_step){FORMULA_REGISTER, 0}, 1);
	field->shape = shape;
	field->depth = depth;
	field->when = when;
	field->is_hidden = depth;
	g_ptr_array_add(site->fields, field);
	return field;
}

static struct site *first_site(const struct plan *plan)
{
	return plan->sites->pdata[0];
}

/* Its first site ends with a value that is `{1,2}` or `Named{part=3}`. */
static struct plan *plan_with_whole(void)
{
	struct plan *plan = answers_plan(PLAN_KERNEL, POINT_CALL);
	struct site *site = first_site(plan);
	struct field *variant = add_part(site, SHAPE_VARIANT, 0, 0);

	variant->enumerators = enumerators_new();
	g_array_append_vals(variant->enumerators,
			    &(struct enumerator){.name = g_strdup("Named"), .value = 1}, 1);
	add_part(site, SHAPE_LIST, 1, 0);
	add_part(site, SHAPE_PLAIN, 2, 0);
	add_part(site, SHAPE_PLAIN, 2, 1);
	add_part(site, SHAPE_PLAIN, 1, 1)->label = g_strdup("part");
	return plan;
}

static GBytes *pack(struct plan *plan)
{
	return answers_pack(VERB_PLAN, PLAN_KERNEL, POINT_CALL, (struct reply){.plan = plan});
}

static bool is_taken(struct plan *plan)
{
	g_autoptr(GBytes) input = pack(plan);

	return answers_take(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
}

static struct field *own_field(const struct plan *plan, unsigned index)
{
	const GPtrArray *fields = first_site(plan)->fields;

	return fields->pdata[fields->len - OWN_FIELDS + index];
}

static void nest(struct plan *plan, unsigned deepest)
{
	for (unsigned depth = 0; depth <= deepest; depth++)
		add_part(first_site(plan), SHAPE_TUPLE, depth, 0);
}

#define FIELD(index) own_field(plan, index)

#define JUDGED(change, is_sound)                                                                   \
	do {                                                                                       \
		owned(plan) plan = plan_with_whole();                                              \
		change;                                                                            \
		ck_assert_msg(is_taken(plan) == (is_sound), "wrongly judged after %s", #change);   \
	} while (0)

START_TEST(only_sound_parts_are_taken)
{
	JUDGED(nest(plan, MOST_PART_DEPTH + 1), true);
	JUDGED(nest(plan, MOST_PART_DEPTH + 2), false);
	JUDGED(FIELD(VARIANT)->depth = 1, false);
	JUDGED(FIELD(VARIANT)->shape = SHAPE_PLAIN, false);
	JUDGED(FIELD(VARIANT)->kind = FIELD_SYMBOL, false);
	JUDGED(FIELD(VARIANT)->is_signed = true, false);
	JUDGED(FIELD(LIST)->shape = SHAPE_TUPLE + 1, false);
	JUDGED(FIELD(ELEMENT)->depth = 3, false);
	JUDGED(FIELD(ELEMENT)->is_hidden = false, false);
	JUDGED(FIELD(LAST_ELEMENT)->when = 2, false);
	JUDGED(FIELD(ELEMENT)->label = g_strdup("a\"b"), false);
	JUDGED(FIELD(ELEMENT)->label = g_strdup("longer_than_its_name"), false);
	JUDGED(((struct field *)first_site(plan)->fields->pdata[0])->depth = 1, false);
}
END_TEST

/* What is taken is put to use, which aborts on a fault. */
START_TEST(any_changed_byte_is_refused_or_harmless)
{
	owned(plan) plan = plan_with_whole();
	g_autoptr(GBytes) input = pack(plan);
	size_t size = g_bytes_get_size(input);
	g_autofree char *bytes = g_memdup2(g_bytes_get_data(input, NULL), size);
	const char *first = memmem(bytes, size, "whole.part", strlen("whole.part"));
	unsigned taken = 0;

	ck_assert_ptr_nonnull(first);
	for (size_t at = first - bytes; at < size; at++) {
		bytes[at]++;
		taken += answers_take(bytes, size);
		bytes[at]--;
	}
	ck_assert_uint_gt(taken, 0);
}
END_TEST

static enum filter_share share_of(struct plan *plan, const char *filter)
{
	owned(event_source) source = sample_source_new(event_layout_new(plan, NULL, "entry", 1));

	ck_assert(filter_parse(filter, plan, &source->filter, NULL));
	return sample_filter_share(source, 0);
}

START_TEST(the_kernel_takes_no_built_in_for_a_variants_name)
{
	owned(plan) plan = answers_plan(PLAN_KERNEL, POINT_ENTRY);
	struct field *variant = add_part(first_site(plan), SHAPE_VARIANT, 0, 0);

	variant->enumerators = enumerators_new();
	enumerators_add(variant->enumerators, first_site(plan)->function, 0, 0);
	ck_assert_int_eq(share_of(plan, "whole.part != work"), FILTER_IN_KERNEL);
	ck_assert_int_eq(share_of(plan, "whole.part != function"), FILTER_IN_DAEMON);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("parts");
	TCase *all = tcase_create("parts");

	tcase_set_timeout(all, 60);
	tcase_add_test(all, only_sound_parts_are_taken);
	tcase_add_test(all, any_changed_byte_is_refused_or_harmless);
	tcase_add_test(all, the_kernel_takes_no_built_in_for_a_variants_name);
	suite_add_tcase(suite, all);
	return suite;
}
