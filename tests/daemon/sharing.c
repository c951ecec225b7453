/* sharing [DEVICE [PATTERN]]: the device is "cpu" unless another is given. */
#include "tests/daemon/sharing.h"

const char *device_under_test = "cpu";

int main(int argc, char **argv)
{
    if (argc > 1)
        device_under_test = argv[1];
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    return device_tests() + user_tests() + limit_tests() != 0;
}
