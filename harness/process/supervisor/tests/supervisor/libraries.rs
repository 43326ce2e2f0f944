use std::fs::{self, File};
use std::os::fd::AsRawFd;

use shakedown_evidence::End;
use shakedown_faults::Effect;

use crate::case::{Case, Inspect, as_each_user};

/// Puts a library that prints `name` at `folder/libthing.so.1`.
fn install(case: &Case, folder: &str, name: &str) {
    let define = format!("-DNAME=\"{name}\"");
    let built = case.build("cc", "library.c", &["-shared", "-fPIC", &define]);
    fs::create_dir(case.path(folder)).unwrap();
    fs::rename(built, case.path(folder).join("libthing.so.1")).unwrap();
}

#[test]
fn only_the_loader_gets_a_served_library_and_by_any_route() {
    as_each_user(|case| {
        install(case, "own", "own");
        install(case, "served", "served");
        case.job.libraries = Some(case.path("served"));
        for script in [
            "./do dlopen libthing.so.1",
            "./do dlopen $PWD/own/libthing.so.1",
            "LD_LIBRARY_PATH=own ./do dlopen libthing.so.1",
        ] {
            assert_eq!(case.sh(script).texts(), ["served", "loaded"], "{script}");
        }
        assert_eq!(
            case.sh("cmp -s own/libthing.so.1 served/libthing.so.1").end,
            End::Exited(1)
        );
    });
}

#[test]
fn a_served_library_may_be_a_descriptor_of_the_harness() {
    let mut case = Case::new();
    install(&case, "served", "served");
    let path = case.path("served/libthing.so.1");
    let file = File::open(&path).unwrap();
    fs::remove_file(&path).unwrap();
    let descriptor = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    std::os::unix::fs::symlink(descriptor, path).unwrap();
    case.job.libraries = Some(case.path("served"));
    assert_eq!(
        case.sh("./do dlopen libthing.so.1").texts(),
        ["served", "loaded"]
    );

    let evidence = case
        .fault(Effect::HideLibrary {
            name: "libthing".into(),
        })
        .sh("./do dlopen libthing.so.1");
    assert!(evidence.texts()[0].contains("cannot open shared object file"));
    assert!(evidence.met().0 > 0);
}

#[test]
fn a_library_that_was_never_there_is_no_hit() {
    let hidden = Effect::HideLibrary {
        name: "libthing".into(),
    };
    assert_eq!(
        Case::new()
            .fault(hidden)
            .sh("./do dlopen libthing.so.1")
            .met(),
        (0, 0)
    );
}

#[test]
fn the_real_loader_finds_an_outdated_library_too_old() {
    as_each_user(|case| {
        let evidence = case
            .fault(Effect::OutdateLibrary {
                name: "libc".into(),
            })
            .sh("./do say ran");
        assert_eq!((evidence.end, evidence.met()), (End::Exited(1), (1, 0)));
        assert!(
            evidence.texts()[0].contains("libc.so.6: version `GLIBC_2."),
            "{evidence:?}"
        );

        // Nothing asks for a version of this one, so nothing changes.
        let evidence = case
            .fault(Effect::OutdateLibrary {
                name: "libm".into(),
            })
            .sh("./do dlopen libm.so.6");
        assert_eq!((evidence.texts(), evidence.met()), (vec!["loaded"], (0, 1)));
    });
}

#[test]
fn an_effect_that_cannot_be_applied_is_a_gap() {
    let mut case = Case::new();
    install(&case, "own", "own");
    for (effect, words) in [
        (
            Effect::OutdateLibrary {
                name: "libthing".into(),
            },
            "no symbol versions",
        ),
        (
            Effect::OlderCpu {
                model: "Abacus".into(),
            },
            "no CPU model `Abacus`",
        ),
    ] {
        let gaps = case
            .fault(effect)
            .script("./do dlopen own/libthing.so.1")
            .run()
            .gaps;
        assert!(
            gaps[0].what.contains(words) && !gaps[0].tolerable,
            "{gaps:?}"
        );
    }
}

#[test]
fn an_emulated_program_keeps_its_name_arguments_and_variables() {
    as_each_user(|case| {
        case.fault(Effect::OlderCpu {
            model: "Nehalem".into(),
        });
        let evidence = case.sh("A=b ./do say 'two words' getenv A exit 3");
        assert_eq!(
            (evidence.texts(), evidence.met()),
            (vec!["two words", "b"], (0, 1))
        );
        assert_eq!(evidence.named("do").end, End::Exited(3));
    });
}
