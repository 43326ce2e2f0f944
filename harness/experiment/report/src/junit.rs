//! The JUnit report.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Status, terminal};
use crate::text::printable;

pub fn render(reports: &[Report]) -> String {
    let mut suite = TestSuite::new("shakedown");
    suite.add_test_cases(reports.iter().map(case));
    let mut junit = quick_junit::Report::new("shakedown");
    junit.add_test_suite(suite);
    junit.to_string().expect("XML can be written to memory")
}

fn case(report: &Report) -> TestCase {
    let mut status = match report.status() {
        Status::Passed | Status::Known => TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Unsupported | Status::Unverified => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
    };
    status
        .set_type(report.outcome.to_string())
        .set_message(printable(&report.complaint()));
    let mut case = TestCase::new(printable(&report.name), status);
    case.set_classname(printable(report.file.as_deref().unwrap_or("shakedown")))
        .set_time(Duration::from_secs_f64(report.seconds))
        .set_system_out(terminal::plain(report))
        .add_properties([
            ("outcome", &*report.outcome.to_string()),
            ("gpu", &*printable(&report.gpu)),
        ]);
    case
}
