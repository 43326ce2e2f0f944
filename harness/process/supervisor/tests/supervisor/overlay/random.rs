//! Random file operations, by every route. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` try others.

use std::cell::RefCell;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use shakedown_faults::Effect;

use super::user::UsersFolder;
use crate::case::{Case, SPECIMENS, as_each_user};

const FILL: &str =
    "mkdir -p d/d e locked; for f in f g d/f d/d/f locked/f; do echo old $f >$f; done
    ln -s d/f to-f; ln -s d to-d; ln -s new dangling; chmod 444 g; chmod 555 locked
    find . -exec touch -hd @1000 {} +";

const OPERATIONS: &str = "write append patch create empty map read reopen fchmod futimes list \
    truncate unlink unlink rmdir mkdir mknod rename rename rename link symlink link-in move-in \
    protect unprotect utimes stat access visit";

const ROUTES: &str = "absolute relative descriptor link proc parent";

const PATHS: &str = "f g d e new to-f to-d dangling locked locked/f locked/new d/f d/d d/new d/d/f \
    e/f e/d new/f new/d to-d/f to-d/d/../new f/f";

fn operations() -> impl Strategy<Value = Vec<String>> {
    let word = |words: &'static str| select(Vec::from_iter(words.split_whitespace()));
    let words = [OPERATIONS, ROUTES, PATHS, PATHS].map(word);
    prop::collection::vec(words.prop_map(|words| words.join(" ")), 1..80)
}

fn check<S: Strategy>(strategy: S, test: impl Fn(&mut Case, S::Value) + Copy) {
    let mut config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = 24;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    as_each_user(|case| {
        let specimen = testkit::root().join(SPECIMENS).join("operations.py");
        std::fs::copy(specimen, case.path("operations.py")).unwrap();
        let case = RefCell::new(case);
        let ran = TestRunner::new(config.clone()).run(&strategy, |value| {
            test(&mut case.borrow_mut(), value);
            Ok(())
        });
        ran.unwrap_or_else(|failure| panic!("{failure}"));
    });
}

fn command(folder: &Path, operations: &[String]) -> String {
    let (folder, operations) = (folder.display(), operations.join("' '"));
    format!("rm -f way held; /usr/bin/python3 -IS operations.py {folder} '{operations}'")
}

#[test]
fn a_program_sees_what_it_would_see_without_the_overlay() {
    check(operations(), |case, operations| {
        let folder = UsersFolder::new(case, FILL);
        let script = command(&folder.path, &operations);
        let seen = folder.output_of(case, &script);
        let real = case.bare(&script);
        let differs = seen.lines().zip(real.lines()).find(|(a, b)| a != b);
        assert!(seen == real, "with and without the overlay: {differs:#?}");
        case.bare(&format!("chmod -R u+w {}", folder.path.display()));
    });
}

#[test]
fn the_users_files_stay_the_same_under_any_fault() {
    let calls = "open write close rename unlink mkdir link chmod truncate";
    let faults = (
        0..5,
        select(vec!["", "d", "f"]),
        0..40_u64,
        select(Vec::from_iter(calls.split(' '))),
    );
    check((operations(), faults), |case, (operations, fault)| {
        let folder = UsersFolder::new(case, FILL);
        let (kind, path, free, call) = fault;
        let (path, errno) = (folder.path.join(path), libc::ENOSPC);
        case.fault(match kind {
            0 => Effect::ReadOnly { path },
            1 => Effect::LimitSpace { path, free, errno },
            2 => Effect::HidePath { path },
            3 => Effect::Delay {
                path,
                delay: Some(std::time::Duration::from_micros(free)),
            },
            _ => Effect::FailSyscall {
                call: call.into(),
                errno,
                path: Some(path),
                loses_data: call == "close",
            },
        });
        let evidence = folder.survives(case, &command(&folder.path, &operations));
        assert_eq!(evidence.gaps, []);
        case.bare(&format!("chmod -R u+w {}", folder.path.display()));
    });
}
