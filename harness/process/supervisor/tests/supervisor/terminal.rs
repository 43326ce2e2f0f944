//! With the caller's streams, the harness is a transparent wrapper.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::ptr;

use shakedown_evidence::End;
use shakedown_supervisor::Streams;

use crate::case::{Case, eventually, state_of};

fn inheriting(script: &str) -> Case {
    let mut case = Case::new();
    case.script(script).job.streams = Streams::Inherit;
    case
}

fn signal(child: &Child, signal: i32) {
    // SAFETY: the process is our child.
    unsafe { libc::kill(child.id() as i32, signal) };
}

/// Starts the harness in the foreground of a new terminal, and returns its keyboard too.
fn on_a_terminal(case: &Case) -> (Child, File) {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: the call makes two descriptors, which are then ours alone.
    let (keyboard, terminal) = unsafe {
        assert_eq!(
            libc::openpty(
                &mut master,
                &mut slave,
                ptr::null_mut(),
                ptr::null(),
                ptr::null()
            ),
            0
        );
        (File::from_raw_fd(master), OwnedFd::from_raw_fd(slave))
    };
    let mut harness = case.harness();
    // SAFETY: the calls are async-signal-safe.
    unsafe {
        harness.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::setsid();
            libc::ioctl(0, libc::TIOCSCTTY, 0);
            Ok(())
        });
    }
    let harness = harness.stdin(terminal).stdout(Stdio::piped());
    (harness.spawn().unwrap(), keyboard)
}

#[test]
fn the_command_has_the_terminal_and_takes_ctrl_c_itself() {
    let case =
        inheriting("trap 'exit 42' INT; test -t 0 && read word && echo got $word; read more");
    let (mut harness, mut keyboard) = on_a_terminal(&case);
    let mut output = BufReader::new(harness.stdout.take().unwrap()).lines();

    keyboard.write_all(b"hello\n").unwrap();
    assert_eq!(output.next().unwrap().unwrap(), "got hello");
    // A shell that is not yet reading again keeps the trap until the read returns.
    keyboard.write_all(b"\x03\n").unwrap();
    assert!(harness.wait().unwrap().success());
    assert_eq!(case.evidence().unwrap().end, End::Exited(42));
}

#[test]
fn signals_to_the_harness_suspend_continue_and_end_the_command() {
    let case = inheriting("exec ./do catch-term spawn 'echo $PPID' wait");
    let mut harness = case
        .harness()
        .process_group(0)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = BufReader::new(harness.stdout.take().unwrap()).lines();
    let command = output.next().unwrap().unwrap();
    output.next();
    let states = || (state_of(&harness.id().to_string()), state_of(&command));

    signal(&harness, libc::SIGTSTP);
    eventually("both stop", || states() == (Some('T'), Some('t')));
    signal(&harness, libc::SIGCONT);
    eventually("both go on", || states() == (Some('S'), Some('S')));
    signal(&harness, libc::SIGTERM);
    assert!(harness.wait().unwrap().success());
    assert_eq!(case.evidence().unwrap().end, End::Exited(0));
}

#[test]
fn a_command_that_stops_itself_can_be_continued_alone_or_suspended_with_the_harness() {
    let case = inheriting("echo $$; kill -STOP $$; echo again; kill -STOP $$; exit 5");
    let (mut harness, mut keyboard) = on_a_terminal(&case);
    let mut output = BufReader::new(harness.stdout.take().unwrap()).lines();
    let command = output.next().unwrap().unwrap();
    let states = || (state_of(&harness.id().to_string()), state_of(&command));
    // A thread that waits at a trapped write is in state `t` too, and would miss the SIGCONT.
    let is_in_kill = || {
        let call = std::fs::read_to_string(format!("/proc/{command}/syscall"));
        call.is_ok_and(|it| it.starts_with(&format!("{} ", libc::SYS_kill)))
    };
    let command_stops = || {
        eventually("it stops", || {
            is_in_kill() && states() == (Some('S'), Some('t'))
        });
    };

    command_stops();
    // SAFETY: the process is our harness's child.
    unsafe { libc::kill(command.parse().unwrap(), libc::SIGCONT) };
    assert_eq!(output.next().unwrap().unwrap(), "again");

    command_stops();
    keyboard.write_all(b"\x1a").unwrap();
    eventually("both stop", || states() == (Some('T'), Some('t')));
    signal(&harness, libc::SIGCONT);
    assert!(harness.wait().unwrap().success());
    assert_eq!(case.evidence().unwrap().end, End::Exited(5));
}

#[test]
fn a_signal_arrives_once_whether_it_was_sent_to_the_harness_or_the_group() {
    // Real-time signals queue, so a second copy cannot hide in the first.
    let (counted, last) = (libc::SIGRTMIN(), libc::SIGRTMIN() + 1);
    for to_the_group in [false, true] {
        let case = inheriting(&format!("exec ./do tally {counted} {last} say ready wait"));
        let mut harness = case.harness();
        let mut harness = harness
            .process_group(0)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(harness.stdout.take().unwrap()).lines();
        output.next();
        let id = harness.id() as i32;
        // SAFETY: the process is our child, and leads the group.
        unsafe { libc::kill(if to_the_group { -id } else { id }, counted) };
        assert_eq!(output.next().unwrap().unwrap(), "1");
        signal(&harness, last);
        assert!(harness.wait().unwrap().success());
        assert_eq!(case.evidence().unwrap().end, End::Exited(1));
    }
}

#[test]
fn a_signal_that_the_caller_ignores_stays_ignored() {
    let case = inheriting("kill -HUP $$; exit 3");
    let mut harness = case.harness();
    // SAFETY: the call is async-signal-safe.
    unsafe {
        harness.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_IGN);
            Ok(())
        });
    }
    testkit::succeed(&mut harness);
    assert_eq!(case.evidence().unwrap().end, End::Exited(3));
}
