<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.StockTest" time="0.074" tests="3" errors="0" skipped="0" failures="1">
  <testcase name="counts" classname="shop.StockTest" time="0.006"/>
  <testcase name="reserves" classname="shop.StockTest" time="0.001">
    <flakyFailure message="the stock was not ready" type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError: the stock was not ready
	at shop.StockTest.reserves(StockTest.java:12)
</stackTrace>
    </flakyFailure>
  </testcase>
</testsuite>