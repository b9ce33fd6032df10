<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="6" failures="4" errors="0" time="0.378">
  <testsuite name="Cart" errors="0" failures="4" skipped="1" timestamp="2027-01-04T15:35:55" time="0.229" tests="6">
    <testcase classname="Cart adds up" name="Cart adds up" time="0.004">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 12
Received: 7
    at Object.toBe (/home/runner/work/shop/shop/src/cart.test.js:5:25)
    at Promise.finally.completed (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/runner/work/shop/shop/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/runner/work/shop/shop/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/runner/work/shop/shop/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="Cart tax has a rate for north" name="Cart tax has a rate for north" time="0.001">
    </testcase>
    <testcase classname="Cart tax has a rate for south" name="Cart tax has a rate for south" time="0">
      <failure>TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)
    at percent (/home/runner/work/shop/shop/src/cart.js:4:42)
    at rate (/home/runner/work/shop/shop/src/cart.test.js:10:14)
    at Object.&lt;anonymous&gt; (/home/runner/work/shop/shop/node_modules/jest-each/build/index.js:80:140)
    at Promise.finally.completed (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/runner/work/shop/shop/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/runner/work/shop/shop/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/runner/work/shop/shop/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="Cart tax has a rate for east" name="Cart tax has a rate for east" time="0.001">
      <failure>TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)
    at percent (/home/runner/work/shop/shop/src/cart.js:4:42)
    at rate (/home/runner/work/shop/shop/src/cart.test.js:10:14)
    at Object.&lt;anonymous&gt; (/home/runner/work/shop/shop/node_modules/jest-each/build/index.js:80:140)
    at Promise.finally.completed (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/runner/work/shop/shop/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/runner/work/shop/shop/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/runner/work/shop/shop/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="Cart refunds" name="Cart refunds" time="0">
      <skipped/>
    </testcase>
    <testcase classname=" lists its items" name=" lists its items" time="0.002">
      <failure>Error: expect(received).toEqual(expected) // deep equality

- Expected  - 1
+ Received  + 0

  Object {
    &quot;items&quot;: Array [
      &quot;tea&quot;,
-     &quot;jam&quot;,
    ],
    &quot;total&quot;: 7,
  }
    at Object.toEqual (/home/runner/work/shop/shop/src/cart.test.js:18:40)
    at Promise.finally.completed (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/runner/work/shop/shop/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/runner/work/shop/shop/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/runner/work/shop/shop/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/runner/work/shop/shop/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
  </testsuite>
</testsuites>