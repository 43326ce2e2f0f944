use shakedown_evidence::{Gap, Role};
use shakedown_faults::{Effect, Schedule};
use shakedown_wire::{Event, FaultId, GpuEffect, Plan, Request};

use crate::case::{Case, Inspect, as_each_user};
use crate::roles::install_launcher;

const FAULT: FaultId = FaultId(0);
const EFFECT: GpuEffect = GpuEffect::FreeMemory { bytes: 1 };

/// The specimen's arguments that make these requests.
fn asking(requests: &[Request]) -> String {
    let ask = |request| format!(" ask '{}'", serde_json::to_string(request).unwrap());
    requests.iter().map(ask).collect()
}

fn strike() -> Request {
    Request::Strike {
        fault: FAULT,
        call: "cuMemAlloc".into(),
        object: "8".into(),
    }
}

#[test]
fn strikes_follow_the_schedule_and_a_rehearsal_only_counts() {
    as_each_user(|case| {
        let schedule = Schedule {
            nth: Some(2),
            times: Some(1),
            ..Schedule::default()
        };
        let active = || Request::Active { fault: FAULT };
        let script = format!(
            "./do{}",
            asking(&[active(), strike(), strike(), strike(), active()])
        );
        let evidence = case.scheduled(Effect::Gpu(EFFECT), schedule).sh(&script);
        assert_eq!(
            evidence.texts(),
            ["true", "false", "true", "false", "false"]
        );
        assert_eq!(evidence.met(), (1, 0));
        case.job.rehearsal = true;
        let evidence = case.sh(&script);
        assert_eq!(
            (evidence.texts(), evidence.met()),
            (vec!["false"; 5], (1, 0))
        );
    });
}

#[test]
fn the_plan_holds_the_effects_of_the_askers_rank() {
    let mut case = Case::new();
    install_launcher(&case);
    let schedule = Schedule {
        ranks: Some(vec![1]),
        ..Schedule::default()
    };
    case.scheduled(Effect::Gpu(EFFECT), schedule);
    let evidence = case.sh(&format!(
        "./mpiexec.hydra 2 ./do{}",
        asking(&[Request::Plan])
    ));
    assert_eq!(evidence.lines.len(), 2);
    for line in &evidence.lines {
        let rank = evidence.processes[line.process].rank.unwrap() as usize;
        let plan: Plan = serde_json::from_str(&line.text).unwrap();
        assert_eq!(plan.effects, vec![(FAULT, EFFECT); rank]);
    }
}

#[test]
fn a_signal_is_a_hit_only_within_a_fence() {
    let fence = |address| {
        Request::Event(Event::Fence {
            fault: FAULT,
            address,
            length: 4096,
        })
    };
    let unfence = Request::Event(Event::Unfence {
        address: 0x1000_0000,
    });
    for (requests, hits) in [
        (vec![fence(0x1000_0000)], 1),
        (vec![fence(0x2000_0000)], 0),
        (vec![fence(0x1000_0000), unfence], 0),
    ] {
        let script = format!("./do{} segv", asking(&requests));
        assert_eq!(
            Case::new().fault(Effect::Gpu(EFFECT)).sh(&script).met(),
            (hits, 0)
        );
    }
}

#[test]
fn events_reach_the_evidence_and_a_context_makes_a_helper_the_program() {
    let lack = || Event::Unsupported {
        what: "cuGraph".into(),
        tolerable: true,
    };
    let note = Event::Diagnostic {
        text: "thread 3".into(),
    };
    let events = [
        Event::Context {
            ordinal: 2,
            card: 2,
        },
        Event::Context {
            ordinal: 0,
            card: 0,
        },
        lack(),
        lack(),
        note,
    ];
    let mut case = Case::new();
    case.bare("cp do worker");
    std::fs::write(
        case.path("work"),
        format!("./worker{}", asking(&events.map(Request::Event))),
    )
    .unwrap();
    let evidence = case.script("./do spawn 'sh work'").run();
    assert_eq!(evidence.named("worker").role, Role::Program);
    assert_eq!(
        (evidence.devices, evidence.diagnostics),
        (vec![0, 2], vec!["thread 3".into()])
    );
    assert_eq!(
        evidence.gaps,
        [Gap {
            what: "cuGraph".into(),
            tolerable: true
        }]
    );
}

#[test]
fn a_request_that_makes_no_sense_fails_as_with_no_supervisor() {
    let evidence = Case::new()
        .script(&format!("./do ask nonsense{}", asking(&[strike()])))
        .run();
    assert_eq!(evidence.texts(), ["EBADF", "EBADF"]);
    assert!(evidence.gaps[0].what.contains("another version"));
}
