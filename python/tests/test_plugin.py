"""Runs the plugin in projects of its own. `shakedown` must be on PATH."""

import pytest

pytest_plugins = ["pytester"]

SCENARIOS = """
name: clear
command: mkdir ~/cache
faults: [read-only-dir]
---
name: --vague [1]
command: mkdir ~/cache 2>&-
faults: [read-only-dir]
---
name: known
command: mkdir ~/cache 2>&-
faults: [read-only-dir]
known: vague-error
---
name: skipped
requires: [no-such-program]
command: mkdir ~/cache
faults: [read-only-dir]
---
name: unverified
command: if mkdir ~/cache 2>&-; then echo sum 42; else echo sum 41; fi
faults: [read-only-dir]
---
name: unsupported
command: mkdir ~/cache
faults:
  - cache-race: {path: /var/tmp/elsewhere}
---
name: never met
command: echo sum 42
faults: [read-only-dir]
"""


@pytest.fixture
def run(pytester):
    plugin = ["-p", "no:shakedown", "-p", "pytest_shakedown.plugin"]
    return lambda *arguments: pytester.runpytest_subprocess(*plugin, *arguments)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_only_a_pass_counts_as_one(pytester, run, workers):
    pytester.makefile(".shakedown.yaml", faults=SCENARIOS)
    pytester.makefile(".yaml", other="this is no scenario")
    result = run("-n", workers, "-rp")
    result.assert_outcomes(passed=1, failed=4, skipped=1, xfailed=1)
    for line in [
        "PASSED faults.shakedown.yaml::clear",
        "FAIL vague-error",
        "unverified ",
        "unsupported ",
        "not-triggered",
        "replay │ shakedown run",
    ]:
        assert line in result.stdout.str()


def test_a_file_with_a_mistake_is_an_error_that_shows_the_line(pytester, run):
    pytester.makefile(".shakedown.yaml", bad="command: x\nfaults: [disk-ful]")
    result = run()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*unknown fault*", "*bad.shakedown.yaml:2*"])


def test_a_scenario_with_no_name_runs_from_any_folder(pytester, run):
    file = pytester.mkdir("my tests") / "-home.shakedown.yml"
    file.write_text("{command: mkdir ~/cache, faults: [read-only-dir]}")
    run().assert_outcomes(passed=1)


def test_the_fixture_gives_a_pass_and_fails_the_test_on_anything_else(pytester, run):
    pytester.makepyfile("""
        def test_clear(shakedown, tmp_path):
            fault = {"read-only-dir": {"path": tmp_path}}
            script = 'mkdir "$WHERE"'
            verdict = shakedown(fault, "sh", "-c", script, cwd=tmp_path, env={"WHERE": "a b"})
            assert (verdict.outcome, verdict.passed) == ("clear-error", True)
            assert "a b" in verdict.message
            assert verdict.json["faults"][0]["hits"] == 1

        def test_expected(shakedown):
            verdict = shakedown("read-only-dir", "true", expect="not-triggered", keep=False)
            assert verdict.outcome == "not-triggered"

        def test_with_no_assertion(shakedown):
            shakedown(["read-only-dir"], "sh", "-c", "mkdir ~/cache 2>&-")

        def test_with_a_wrong_flag(shakedown):
            shakedown("read-only-dir", "true", rnaks=2)
    """)
    result = run()
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["*FAIL vague-error*", "*unexpected argument*rnaks*"])
