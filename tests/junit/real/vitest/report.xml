<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="7" failures="5" errors="0" time="0.00999926">
    <testsuite name="src/cart.test.js" timestamp="2027-01-04T15:35:56.727Z" tests="6" failures="4" errors="0" skipped="1" time="0.00999926">
        <testcase classname="src/cart.test.js" name="Cart &gt; adds up" time="0.005522686">
            <failure message="expected 7 to be 12 // Object.is equality" type="AssertionError">
AssertionError: expected 7 to be 12 // Object.is equality

- Expected
+ Received

- 12
+ 7

 ❯ src/cart.test.js:5:25
            </failure>
        </testcase>
        <testcase classname="src/cart.test.js" name="Cart &gt; tax &gt; has a rate for north" time="0.000283383">
        </testcase>
        <testcase classname="src/cart.test.js" name="Cart &gt; tax &gt; has a rate for south" time="0.000451725">
            <failure message="Cannot read properties of undefined (reading &apos;percent&apos;)" type="TypeError">
TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)
 ❯ exports.rate src/cart.js:4:42
 ❯ src/cart.test.js:10:14
            </failure>
        </testcase>
        <testcase classname="src/cart.test.js" name="Cart &gt; tax &gt; has a rate for east" time="0.00029458">
            <failure message="Cannot read properties of undefined (reading &apos;percent&apos;)" type="TypeError">
TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)
 ❯ exports.rate src/cart.js:4:42
 ❯ src/cart.test.js:10:14
            </failure>
        </testcase>
        <testcase classname="src/cart.test.js" name="Cart &gt; refunds" time="0">
            <skipped/>
        </testcase>
        <testcase classname="src/cart.test.js" name="lists its items" time="0.00233715">
            <failure message="expected { items: [ &apos;tea&apos; ], total: 7 } to deeply equal { items: [ &apos;tea&apos;, &apos;jam&apos; ], total: 7 }" type="AssertionError">
AssertionError: expected { items: [ &apos;tea&apos; ], total: 7 } to deeply equal { items: [ &apos;tea&apos;, &apos;jam&apos; ], total: 7 }

- Expected
+ Received

  {
    &quot;items&quot;: [
      &quot;tea&quot;,
-     &quot;jam&quot;,
    ],
    &quot;total&quot;: 7,
  }

 ❯ src/cart.test.js:18:40
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/stock.test.js" timestamp="2027-01-04T15:35:56.733Z" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="src/stock.test.js" name="src/stock.test.js" time="0">
            <failure message="Cannot find module &apos;./stock&apos;
Require stack:
- /home/runner/work/shop/shop/src/stock.test.js" type="Error">
Error: Cannot find module &apos;./stock&apos;
Require stack:
- /home/runner/work/shop/shop/src/stock.test.js
 ❯ src/stock.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;MODULE_NOT_FOUND&apos;, requireStack: [ &apos;/home/runner/work/shop/shop/src/stock.test.js&apos; ] }
            </failure>
        </testcase>
    </testsuite>
</testsuites>
