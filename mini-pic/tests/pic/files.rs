use crate::mini_pic;

const RUN: &str = "mini-pic -g 20 18 --per-cell 2";

#[test]
fn dumps_are_valid_openpmd() {
    let pic = mini_pic();
    pic.succeed(&format!(
        "{RUN} -s 5 -o out --output-from 1 --output-every 3"
    ));
    assert_eq!(
        pic.succeed("ls -A out"),
        "data_1.h5\ndata_4.h5\ndata_5.h5\n"
    );
    let validator = testkit::python().with_file_name("openPMD_check_h5");
    let log = pic.succeed(&format!(
        "'{}' --EDPIC -i out/data_4.h5",
        validator.display()
    ));
    assert!(log.contains("Result: 0 Errors"), "{log}");
}

#[test]
fn a_locked_dump_is_left_alone_unless_locking_is_off() {
    let pic = mini_pic();
    pic.succeed("mkdir out && echo theirs > out/data_0.h5.part");
    let run = format!("flock out/data_0.h5.part {RUN} -s 0 -o out");
    insta::assert_snapshot!(pic.fail(&run), @r"
    error: cannot lock the output out/data_0.h5: another process is writing it
      help: give each job its own --output
    ");
    assert_eq!(pic.succeed("cat out/*"), "theirs\n");
    pic.succeed(&format!(
        "HDF5_USE_FILE_LOCKING=FALSE {run} && test -s out/data_0.h5"
    ));
}

#[test]
fn a_restart_continues_to_the_same_bits() {
    let pic = mini_pic();
    pic.succeed(&format!("{RUN} -s 30 -o whole --history whole.csv"));
    // The second run loses its checkpoint, so that the history is ahead of the third's.
    let resumed = format!("{RUN} --checkpoint saved -o parts --history parts.csv");
    pic.succeed(&format!("{resumed} -s 10 && cp saved early"));
    pic.succeed(&format!("{resumed} -s 25 --restart && mv early saved"));
    let log = pic.succeed(&format!("{resumed} -s 30 --restart"));
    assert!(!log.contains("step 0:"), "{log}");
    pic.succeed("cmp whole/data_30.h5 parts/data_30.h5");
    assert_eq!(pic.succeed("cat whole.csv"), pic.succeed("cat parts.csv"));
}

#[test]
fn a_run_of_no_steps_saves_its_start() {
    let pic = mini_pic();
    pic.succeed(&format!("{RUN} -s 0 --checkpoint saved"));
    pic.succeed(&format!("{RUN} -s 3 --checkpoint saved --restart"));
    pic.succeed(&format!("{RUN} -s 3 --checkpoint unbroken"));
    pic.succeed("cmp saved unbroken");
}

#[test]
fn sigterm_writes_a_checkpoint() {
    let pic = mini_pic();
    let error = pic.fail(&format!(
        "mkfifo log; {RUN} -s 1000000 --checkpoint saved > log &
         {{ read -r _; kill $!; cat > /dev/null; }} < log; wait $!"
    ));
    let step = error
        .split_once("at step ")
        .unwrap()
        .1
        .split_once(' ')
        .unwrap()
        .0;
    insta::assert_snapshot!(error.replace(&format!("step {step} "), "step N "), @r"
    error: stopped by SIGTERM (the job's time limit, or a cancellation) at step N of 1000000; the checkpoint is saved in saved
      help: run the same command with --restart to continue
    ");
    let log = pic.succeed(&format!("{RUN} -s {step} --checkpoint saved --restart"));
    assert!(log.contains(&format!("result: step {step},")), "{log}");
}

#[test]
fn a_failed_write_leaves_the_last_checkpoint() {
    let pic = mini_pic();
    pic.succeed(&format!("{RUN} -s 2 --checkpoint saved && cp saved before"));
    let error = pic.fail(&format!(
        "ulimit -f 20; {RUN} -s 4 --checkpoint saved --restart"
    ));
    insta::assert_snapshot!(error, @r"
    error: cannot write the checkpoint saved: file too large
      help: raise the file size limit (ulimit -f)
    ");
    assert_eq!(pic.succeed("cmp saved before && ls -A"), "before\nsaved\n");
}

#[test]
fn a_kill_during_a_write_leaves_the_last_checkpoint() {
    let pic = mini_pic();
    pic.succeed(&format!(
        "{RUN} -s 100000 --checkpoint saved --checkpoint-every 1 > /dev/null &
         while kill -CONT $! && sleep 0.01 && kill -STOP $!; do
             [ -e saved ] && [ -e saved.part ] && break
         done
         kill -KILL $!; wait $!; [ $? = 137 ]"
    ));
    // This is said only of a checkpoint that has passed its checksums.
    let error = pic.fail(&format!("{RUN} -s 0 --checkpoint saved --restart"));
    assert!(error.contains("past -s 0"), "{error}");
}

#[test]
fn a_bad_checkpoint_is_a_clear_error() {
    let pic = mini_pic();
    pic.succeed(&format!(
        "{RUN} -s 2 --checkpoint good && head -c 9000 good > short && : > empty"
    ));
    for (name, byte) in [
        ("foreign", 0),
        ("newer", 8),
        ("huge", 22),
        ("header", 33),
        ("data", 9000),
    ] {
        let overwrite = format!("dd of={name} bs=1 seek={byte} conv=notrunc");
        pic.succeed(&format!("cp good {name} && printf A | {overwrite}"));
    }
    let restarts = [
        "missing",
        "empty",
        "short",
        "foreign",
        "newer",
        "huge",
        "header",
        "data",
        "good -s 1",
        "good --momentum 0.2",
    ]
    .map(|flags| format!("{RUN} --restart --checkpoint {flags}"));
    insta::assert_snapshot!(pic.transcript(&restarts.each_ref().map(String::as_str)));
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let pic = mini_pic();
    let on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    let python = testkit::python();
    let script = format!(
        "TERM=xterm '{}' -c '{on_terminal}' {RUN} < /dev/null",
        python.display()
    );
    assert!(pic.succeed(&script).contains(" left"));
    assert!(!pic.succeed(&format!("{RUN} 2>&1")).contains(" left"));
}

#[test]
fn no_file_is_written_over_by_mistake() {
    let pic = mini_pic();
    pic.succeed(&format!(
        "{RUN} -s 4 --checkpoint saved --history energy.csv && ln -s new link && echo mine > notes"
    ));
    let contents = || pic.succeed("ls -A && cksum saved energy.csv notes");
    let before = contents();
    let runs = [
        "--checkpoint saved --history energy.csv",
        "--checkpoint notes",
        "--history notes",
        "--checkpoint saved --restart --history ./saved",
        "--checkpoint new --history link",
        "--checkpoint a/new --history a/b/../new.part",
        "--checkpoint out/data_1.h5 -o ./out",
        "--history energy.csv >> energy.csv",
    ]
    .map(|flags| format!("{RUN} -s 1 {flags}"));
    insta::assert_snapshot!(pic.transcript(&runs.each_ref().map(String::as_str)));
    assert_eq!(contents(), before);
    pic.succeed(&format!(
        ": > empty && {RUN} -s 1 --checkpoint empty --history energy.csv && test -s empty"
    ));
}

#[test]
fn the_first_releases_checkpoint_continues_as_that_release_did() {
    let saved = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/pic/first-release.checkpoint"
    );
    let run = "mini-pic -g 8 8 --per-cell 1 -s 10 --checkpoint saved --restart";
    let log = mini_pic().succeed(&format!("cp '{saved}' saved && {run}"));
    assert!(!log.contains("step 0:"), "{log}");
    assert!(
        log.contains("step 10, kinetic 1.474601e-2, electric 6.171153e-4"),
        "{log}"
    );
}
