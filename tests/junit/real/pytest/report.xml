<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="3" skipped="1" tests="7" time="0.069" timestamp="2027-01-04T15:35:54.431556+00:00"><testcase classname="tests.test_cart" name="test_north" time="0.000" /><testcase classname="tests.test_cart" name="test_rate[south]" time="0.001"><failure message="KeyError: 'south'">region = 'south'

    @pytest.mark.parametrize("region", ["south", "east.far"])
    def test_rate(region):
        print("looking up", region)
&gt;       assert rate(region)
               ^^^^^^^^^^^^

tests/test_cart.py:20: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

region = 'south'

    def rate(region):
&gt;       return RATES[region]
               ^^^^^^^^^^^^^
E       KeyError: 'south'

shop/tax.py:5: KeyError</failure></testcase><testcase classname="tests.test_cart" name="test_rate[east.far]" time="0.000"><failure message="KeyError: 'east.far'">region = 'east.far'

    @pytest.mark.parametrize("region", ["south", "east.far"])
    def test_rate(region):
        print("looking up", region)
&gt;       assert rate(region)
               ^^^^^^^^^^^^

tests/test_cart.py:20: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

region = 'east.far'

    def rate(region):
&gt;       return RATES[region]
               ^^^^^^^^^^^^^
E       KeyError: 'east.far'

shop/tax.py:5: KeyError</failure></testcase><testcase classname="tests.test_cart.TestCart" name="test_total" time="0.000"><failure message="assert (2 + 2) == 5">self = &lt;test_cart.TestCart object at 0x7fecbab90750&gt;

    def test_total(self):
&gt;       assert 2 + 2 == 5
E       assert (2 + 2) == 5

tests/test_cart.py:25: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestCart" name="test_saved" time="0.000"><error message="failed on setup with &quot;ConnectionError: the database refused the connection&quot;">@pytest.fixture
    def database():
&gt;       raise ConnectionError("the database refused the connection")
E       ConnectionError: the database refused the connection

tests/test_cart.py:10: ConnectionError</error></testcase><testcase classname="tests.test_cart" name="test_refund" time="0.000"><skipped type="pytest.skip" message="not yet">/home/runner/work/shop/shop/tests/test_cart.py:31: not yet</skipped></testcase><testcase classname="tests.test_cart" name="test_stock" time="0.000" /><testcase classname="tests.test_cart" name="test_stock" time="0.000" /></testsuite></testsuites>