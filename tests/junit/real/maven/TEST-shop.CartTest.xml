<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.013" tests="5" errors="2" skipped="1" failures="2">
  <testcase name="refund" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="rate" classname="shop.CartTest" time="0.006">
    <error message="no tax rate for region south" type="java.lang.IllegalArgumentException">java.lang.IllegalArgumentException: no tax rate for region south
	at shop.CartTest.rate(CartTest.java:15)
</error>
    <rerunError message="no tax rate for region south" type="java.lang.IllegalArgumentException">
      <stackTrace>java.lang.IllegalArgumentException: no tax rate for region south
	at shop.CartTest.rate(CartTest.java:15)
</stackTrace>
    </rerunError>
  </testcase>
  <testcase name="total" classname="shop.CartTest" time="0.001">
    <failure message="expected:&lt;12&gt; but was:&lt;7&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<12> but was:<7>
	at shop.CartTest.total(CartTest.java:10)
]]></failure>
    <rerunFailure message="expected:&lt;12&gt; but was:&lt;7&gt;" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: expected:<12> but was:<7>
	at shop.CartTest.total(CartTest.java:10)
]]></stackTrace>
    </rerunFailure>
  </testcase>
</testsuite>