"""What the fixtures of compiled languages cannot show: refusals."""

import pytest

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.shapes.diagnostics import read_diagnostic
from bot.diagnosis.parse.spans import command_ending_in
from bot.diagnosis.read.lines import Line


@pytest.mark.parametrize(
    "text",
    [
        "2026/01/02 03:04:05 server.go:41: error: the cache is cold",
        "server.go:41: error: the cache is cold",
        "cart_test.go:12: starting the till",
        "E0102 03:04:05.123456 41 server.go:41] failed to connect",
        "12:30:45: error: the cache is cold",
        "proxy.example:8080: connection refused",
        "127.0.0.1:5432: connection refused",
        "https://app.example/main.js:1:2: failed to load",
        "tests/test_cart.py:12: in test_total",
        "tests/test_cart.py:12: AssertionError",
        "lib/cart.rb:12:in `total': undefined method",
        "lib/cart.ex:12:5: Shop.Cart.total/1",
        "src/cart.zig:12:5: 0x1034 in total (shop)",
        "at total (src/cart.js:12:5)",
        "src/cart.lua:12:  -- error: handled by the caller",
        "Makefile:12: recipe for target 'all' failed",
    ],
)
def test_a_place_alone_is_no_diagnostic(text):
    assert read_diagnostic([Line(1, text)], 0) is None


@pytest.mark.parametrize(
    ("text", "path", "line", "role"),
    [
        (r"C:\My Shop\cart.h(253): error C2065: 'tax'", r"C:\My Shop\cart.h", 253, Role.FAILURE),
        ("D:/a/shop/cart.c:3:4: warning: unused [-Wunused]", "D:/a/shop/cart.c", 3, Role.WARNING),
        ("/home/My Shop/cart.c:3: fatal error: no tax.h", "/home/My Shop/cart.c", 3, Role.FAILURE),
        ("src/Cart.java:[12,5] cannot find symbol", "src/Cart.java", 12, Role.FAILURE),
        ("cart.py:3: DeprecationWarning: use total()", "cart.py", 3, Role.WARNING),
        ("conftest.c:9:10: fatal error: tax.h: No such file", "conftest.c", 9, Role.WARNING),
    ],
)
def test_a_diagnostic_gives_its_place_and_weight(text, path, line, role):
    block = read_diagnostic([Line(1, text)], 0)
    assert (block.frames[0].path, block.frames[0].line, block.role) == (path, line, role)


def test_no_word_from_a_log_passes_for_an_option():
    assert command_ending_in("cargo", "test", then="--config=x") == ()
    assert command_ending_in("cargo", "test", then="adds") == ("cargo", "test", "adds")
