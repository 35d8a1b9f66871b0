#include "src/device/known_answers.h"

#include <string.h>

/* The nonces were picked for having many solutions. tests/e2e/test_search.py checks each entry. */
static const struct known_answer equihash48_5[] = {
    {233, {0x00240a8b, 0x0247964c, 0x0247a51f, 0x02dd86d0, 0x0cda4b5f, 0x18d89e1d}},
    {308, {0x0022533b, 0x00238087, 0x021debd8, 0x0221d97f, 0x05234c36, 0x061a983b}},
    {602, {0x01f1a178, 0x0225dd9c, 0x0733ad57, 0x07e3e178, 0x0a08db54, 0x0c6c4b53}},
    {748, {0x0044a938, 0x01d7acd7, 0x049dabbd, 0x06e72818, 0x076d8b76, 0x08e77bfe}},
    {782, {0x0179933f, 0x01fa1baf, 0x032ecb55, 0x046fcad0, 0x06cac6fe, 0x06dfeafb}},
    {1468, {0x033dd96e, 0x03550a14, 0x03a8ecd9, 0x07b6a473, 0x12c95ff0, 0x1b15a57c}},
    {1679, {0x003cd28a, 0x03d0caed, 0x0891a93c, 0x093893ed, 0x0b6b956f, 0x1b5518b7}},
    {0},
};

static const struct known_answer equihash96_5[] = {
    {15, {0x007275a3, 0x015c547d, 0x031092fb, 0x0641312c, 0x07b3e80e, 0x17abcb56}},
    {132, {0x0131eec3, 0x01534762, 0x03cc75d6, 0x060c1cf6, 0x069c9d34, 0x0d315532}},
    {144, {0x01956e0f, 0x01dea9ef, 0x02ac47d3, 0x072c0acf, 0x09b1a1d6, 0x0a3990c6}},
    {159, {0x005ba64b, 0x00662988, 0x030d1d1b, 0x03386399, 0x05db318a, 0x1792b591}},
    {243, {0x06f71fec, 0x07aa286c, 0x0b28e957, 0x0b632954, 0x0f806ef1, 0x1b0d381a}},
    {273, {0x009c9df5, 0x0122489d, 0x02574213, 0x059aa725, 0x06f16747, 0x0e07c34e}},
    {350, {0x02b9f25d, 0x0430566a, 0x04a516f8, 0x06146d67, 0x0a5886b8, 0x23b5595d}},
    {0},
};

static const struct known_answer equihash200_9[] = {
    {67,
     {0x00019190, 0x00109b8c, 0x001caf8e, 0x00210b12, 0x00350349, 0x008124f7, 0x00c07f16,
      0x011a20b4, 0x02ad3cd9}},
    {60, {0x0011a38b, 0x003189c6, 0x003e75ee, 0x0056a548, 0x0093cf3b, 0x00c9b0d4, 0x013ba391}},
    {22, {0x003359e0, 0x0048a29a, 0x007356ee, 0x007b9bdb, 0x008e8bb6, 0x00e69c34}},
    {55, {0x001aa5ec, 0x005fed1c, 0x008b0f44, 0x008c1b92, 0x0119cb09, 0x0199ea87}},
    {0},
};

static const struct known_answer equihash144_5[] = {
    {13, {0x00c44d24, 0x023a2a49, 0x025380c3, 0x02ef2e8e, 0x07a255d4, 0x0aa2867a, 0x0db3793a}},
    {10, {0x004a6dad, 0x024cdfb8, 0x02c62c20, 0x09d17954, 0x0b1dd2d6, 0x0f132747}},
    {11, {0x003c33f7, 0x00f56f04, 0x0451ddbc, 0x05a7806f, 0x0d7ae64a, 0x126580be}},
    {0, {0x0116ac4f, 0x01e5cc13, 0x04181f08, 0x090305b0, 0x0f06edf2}},
    {6, {0x046d6482, 0x06d08459, 0x070edc08, 0x07f2d116}},
    {0},
};

static const struct known_answer equihash192_7[] = {
    {4, {0x0021d51d, 0x003c76bf, 0x026ed279, 0x05d91aa3, 0x0774d65a}},
    {17, {0x00051c24, 0x001abb13, 0x017e3b87, 0x019e6c23, 0x0647bfc7}},
    {26, {0x004118e3, 0x00b6f398, 0x01dafd47, 0x079347d5}},
    {21, {0x013ac765, 0x04871837, 0x05ec830d}},
    {24, {0x00efbfce, 0x01cec6cd, 0x01d1196b}},
    {27, {0x002f8e62, 0x011cbb22, 0x033442f4}},
    {3, {0x00b7b420, 0x057d011a}},
    {5, {0x002db55e, 0x006a1ce0}},
    {0},
};

const struct known_answer *known_answers(const struct block_pow *pow)
{
    static const struct {
        const char *name;
        const struct known_answer *answers;
    } sizes[] = {
        {"equihash48_5", equihash48_5},   {"equihash96_5", equihash96_5},
        {"equihash200_9", equihash200_9}, {"equihash144_5", equihash144_5},
        {"equihash192_7", equihash192_7},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (strcmp(sizes[i].name, pow->algorithm->name) == 0 &&
            strcmp(pow->pers, pow->algorithm->pers) == 0)
            return sizes[i].answers;
    return NULL;
}
