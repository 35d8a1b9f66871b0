/* Which jobs the Stratum server offers, and for how long it holds them. */
#include "block/pow.h"
#include "src/stratum/offers.h"
#include "tests/unit/support.h"

#include <stdio.h>

enum {
    RESEND_TIME = 600, /* seconds for which a rig sends a block again */
    SECONDS = 2000,
};

static struct offers offers;

static bool offer(uint8_t parent, uint32_t bits)
{
    struct block_job fields = {.time = 5000,
                               .min_time = 4000,
                               .bits = bits,
                               .parent = {{parent}},
                               .pow = block_pow_default(block_algorithm_find("48,5"))};
    const struct block_job *block = block_job_from_header(&fields);
    struct job *job = job_new(block, NULL, 0);
    block_job_release(block);
    bool is_offered = offers_add(&offers, job);
    job_release(job);
    return is_offered;
}

static bool is_held(uint32_t number)
{
    char name[16];
    snprintf(name, sizeof name, "%x", number);
    return offers_find(&offers, &number, name);
}

static void a_job_on_the_tip_is_held_for_as_long_as_a_rig_resends(void **state)
{
    (void)state;
    static uint32_t offered_at[SECONDS];
    for (uint8_t tip = 1; tip <= 20; tip++) {
        unsigned refresh = 1 + test_random() % 10, last = 0;
        for (unsigned second = 0; second < SECONDS; second++) {
            bool is_due = second == 0 || second - last >= refresh;
            offered_at[second] = is_due && offer(tip, 1) ? offers.number : 0;
            last = offered_at[second] ? second : last;
            assert_in_range(second - last, 0, 25);
            if (second >= RESEND_TIME && offered_at[second - RESEND_TIME])
                assert_true(is_held(offered_at[second - RESEND_TIME]));
            offers_tick(&offers);
        }
    }
}

static void a_new_tip_or_target_never_waits_for_room(void **state)
{
    (void)state;
    for (uint8_t tip = 100; tip < 102; tip++) {
        unsigned prompt = 0;
        for (; offer(tip, 1); offers_tick(&offers))
            assert_in_range(++prompt, 1, 8);
        assert_int_equal(prompt, 8);
        assert_true(offer(tip, 2));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_on_the_tip_is_held_for_as_long_as_a_rig_resends),
        cmocka_unit_test(a_new_tip_or_target_never_waits_for_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
