//! The JUnit report.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Status, terminal};
use crate::text::printable;

pub fn render(reports: &[Report], skips_fail: bool) -> String {
    let mut suite = TestSuite::new("shakedown");
    suite.add_test_cases(reports.iter().map(|report| case(report, skips_fail)));
    let mut junit = quick_junit::Report::new("shakedown");
    junit.add_test_suite(suite);
    junit.to_string().expect("XML can be written to memory")
}

fn case(report: &Report, skips_fail: bool) -> TestCase {
    let mut status = match report.status() {
        Status::Passed | Status::Known => TestCaseStatus::success(),
        Status::Skipped if !skips_fail => TestCaseStatus::skipped(),
        Status::Skipped | Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Unsupported => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status
        .set_type(report.outcome.to_string())
        .set_message(printable(&report.reason));
    let mut case = TestCase::new(printable(&report.name), status);
    case.set_classname(printable(report.file.as_deref().unwrap_or("shakedown")))
        .set_time(Duration::from_secs_f64(report.seconds))
        .set_system_out(anstream::adapter::strip_str(&terminal::render(report, true)).to_string())
        .add_properties([
            ("outcome", &*report.outcome.to_string()),
            ("gpu", &*printable(&report.gpu)),
        ]);
    case
}
