#include "net/address.h"

#include "net/link.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(address, .fini = release);

Test(address, the_url_comes_before_the_environment) {
    Address address;
    Error error;
    setenv("SHOAL_BROKER_USER", "ann", 1);
    setenv("SHOAL_BROKER_PASSWORD", "kept", 1);
    cr_assert(address_of_broker("amqps://mq.example/", &arena, &address, &error));
    cr_assert(address.secure && strcmp(address.path, "/") == 0);
    cr_assert_str_eq(address.password, "kept");
    cr_assert(address_of_broker("amqp://bob:s%2Fx@mq.example:99/air", &arena, &address, &error));
    cr_assert_str_eq(address.user, "bob");
    cr_assert_str_eq(address.password, "s/x");
    cr_assert_str_eq(address.path, "air");
    cr_assert_str_eq(address.shown, "mq.example:99");
}

Test(address, a_wrong_url_is_not_repeated) {
    const char *const urls[] = {"http://a:secret@h", "amqp://a:secret", "amqp://secret:1/x@h",
                                "secret", "://"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        Address address;
        Error error;
        cr_assert_not(address_of_broker(urls[i], &arena, &address, &error), "%s", urls[i]);
        cr_assert_null(strstr(error.message, "secret"));
    }
}

Test(address, redis_has_its_own_port_and_databases) {
    Address address;
    Error error;
    unsetenv("SHOAL_REDIS_USER");
    cr_assert(address_of_redis("redis://:pw@cache.example/3", &arena, &address, &error));
    cr_assert(address.port == 6379 && !address.user);
    cr_assert_str_eq(address.password, "pw");
    cr_assert_str_eq(address.path, "3");
    cr_assert_not(address_of_redis("rediss://cache.example", &arena, &address, &error));
}

Test(address, names) {
    cr_assert(name_is_valid("Zürich 2.a"));
    cr_assert_not(name_is_valid("") || name_is_valid("a/b") || name_is_valid("a\033b") ||
                  name_is_valid("\xff"));
}
