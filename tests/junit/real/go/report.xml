<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="6" failures="5" errors="0" time="10.987831">
	<testsuite tests="0" failures="0" time="0.000000" name="" timestamp="2027-01-04T15:35:56Z">
	</testsuite>
	<testsuite tests="0" failures="0" time="0.000000" name="github.com/acme/shop/broken" timestamp="2027-01-04T15:35:56Z">
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">FAIL&#x9;github.com/acme/shop/broken [build failed]&#xA;</failure>
		</testcase>
	</testsuite>
	<testsuite tests="5" failures="3" time="0.003000" name="github.com/acme/shop/cart" timestamp="2027-01-04T15:35:56Z">
		<testcase classname="github.com/acme/shop/cart" name="TestTotal/three_items" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTotal/three_items&#xA;    cart_test.go:9: Total() = 5, want 6&#xA;--- FAIL: TestTotal/three_items (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="github.com/acme/shop/cart" name="TestTotal" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTotal&#xA;--- FAIL: TestTotal (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="github.com/acme/shop/cart" name="TestEmpty" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestEmpty&#xA;    cart_test.go:16: an empty cart&#xA;    cart_test.go:17: got 4, want 0&#xA;--- FAIL: TestEmpty (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="github.com/acme/shop/cart" name="TestRefund" time="0.000000">
			<skipped message="=== RUN   TestRefund&#xA;    cart_test.go:20: not yet&#xA;--- SKIP: TestRefund (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="github.com/acme/shop/cart" name="TestTotal/two_items" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="1" failures="1" time="0.005000" name="github.com/acme/shop/stock" timestamp="2027-01-04T15:35:56Z">
		<testcase classname="github.com/acme/shop/stock" name="TestFirst" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestFirst&#xA;--- FAIL: TestFirst (0.00s)&#xA;panic: runtime error: index out of range [0] with length 0 [recovered, repanicked]&#xA;&#xA;goroutine 18 [running]:&#xA;testing.tRunner.func1.2({0x574440, 0x323790fdc000})&#xA;&#x9;/usr/local/go/src/testing/testing.go:1974 +0x232&#xA;testing.tRunner.func1()&#xA;&#x9;/usr/local/go/src/testing/testing.go:1977 +0x349&#xA;panic({0x574440?, 0x323790fdc000?})&#xA;&#x9;/usr/local/go/src/runtime/panic.go:860 +0x13a&#xA;github.com/acme/shop/stock.First(...)&#xA;&#x9;/home/runner/work/shop/shop/stock/stock.go:3&#xA;github.com/acme/shop/stock.TestFirst(0x323790fd4248?)&#xA;&#x9;/home/runner/work/shop/shop/stock/stock_test.go:5 +0xa&#xA;testing.tRunner(0x323790fd4248, 0x592e30)&#xA;&#x9;/usr/local/go/src/testing/testing.go:2036 +0xea&#xA;created by testing.(*T).Run in goroutine 1&#xA;&#x9;/usr/local/go/src/testing/testing.go:2101 +0x4c5&#xA;</failure>
		</testcase>
	</testsuite>
</testsuites>