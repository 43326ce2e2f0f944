<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="shakedown" tests="1" failures="1" errors="0">
    <testsuite name="shakedown" tests="1" disabled="0" errors="0" failures="1">
        <testcase name="true" classname="shakedown" time="0.002">
            <properties>
                <property name="outcome" value="not-triggered"/>
                <property name="gpu" value="virtual"/>
            </properties>
            <failure message="it had no hit and nothing to avoid, so this says nothing of its error handling" type="not-triggered"/>
            <system-out>   FAIL not-triggered  true (0.00 s, virtual GPU)
         why │ it had no hit and nothing to avoid, so this says nothing of its error handling
    expected │ clear-error or recovered
     not met │ read-only-dir
      replay │ shakedown run --gpu=virtual --fault=read-only-dir -- true

</system-out>
        </testcase>
    </testsuite>
</testsuites>
