//! Holds `explain` to labelled logs. All labels are model-labelled.

use std::io::{Read, Write};
use std::path::Path;

use flate2::{Compression, write::GzEncoder};
use shakedown_explain::{Explanation, Finding, explain};

fn read(log: impl AsRef<[u8]>) -> Explanation {
    explain(log.as_ref()).unwrap()
}

fn label(explanation: &Explanation) -> &'static str {
    match explanation.finding {
        Finding::Stated | Finding::Likely => explanation.cause.unwrap(),
        Finding::Undecided => "undecided",
        Finding::Unexplained => "unexplained",
        Finding::NoFailure => "none",
    }
}

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table
        .lines()
        .skip(1)
        .map(|row| row.split_once('\t').unwrap())
}

fn assert_labels<'a>(cases: impl Iterator<Item = (&'a str, String)>) {
    let mut wrong = Vec::new();
    for (expected, log) in cases {
        let explanation = read(&log);
        if label(&explanation) != expected {
            wrong.push(format!("{}, not {expected}:\n{log}", label(&explanation)));
        }
        for quote in explanation.evidence {
            assert_eq!(
                log.lines().nth(quote.line as usize - 1).unwrap().trim(),
                quote.text
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn whole_logs_get_their_labels() {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/explain");
    let cases = rows(include_str!("logs.tsv"));
    assert_labels(
        cases.map(|(file, cause)| (cause, std::fs::read_to_string(dir.join(file)).unwrap())),
    );
}

#[test]
fn messages_get_their_labels() {
    let cases = rows(include_str!("messages.tsv"));
    assert_labels(cases.map(|(cause, log)| (cause, log.replace(" ⏎ ", "\n"))));
}

#[test]
fn logs_from_bug_reports_get_their_labels() {
    let cases = rows(include_str!("reports.tsv"));
    assert_labels(cases.map(|(cause, log)| (cause, log.replace(" ⏎ ", "\n"))));
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let log = "step 1\nKilled\nsrun: error: n1: task 0: Exited with exit code 137\n";
    let expected = read(log);
    assert_eq!(expected.cause, Some("host-memory"));
    let utf16 = format!("\u{feff}{log}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants: [Vec<u8>; 7] = [
        log.replace('\n', "\r\n").into(),
        format!("\u{feff}{log}").into(),
        log.replace("Killed", "\x1b[1;31mKilled\x1b[0m").into(),
        log.replace("Killed", &("\0".repeat(300_000) + "Killed"))
            .into(),
        utf16,
        gzip(log),
        [gzip(&log[..9]), gzip(&log[9..])].concat(),
    ];
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(read(variant), expected, "variant {index}");
    }
}

#[test]
fn a_cut_archive_is_read_as_far_as_it_goes() {
    let archive = gzip("write: No space left on device\n");
    let explanation = read(&archive[..archive.len() - 6]);
    assert_eq!(
        (explanation.cause, explanation.truncated),
        (Some("disk-full"), true)
    );
}

#[test]
fn other_archives_are_refused() {
    let error = explain(&b"\xfd7zXZ\0\0\x04"[..]).unwrap_err();
    assert!(error.to_string().contains("xzcat"), "{error}");
}

#[test]
fn a_message_is_found_across_the_end_of_a_chunk() {
    for filler in [b'\n', b'.'] {
        let padding = (128 << 10) - 10;
        let log = std::io::repeat(filler)
            .take(padding)
            .chain(&b" No space left on device"[..]);
        let evidence = explain(log).unwrap().evidence;
        assert_eq!(
            evidence[0].line,
            if filler == b'\n' { padding + 1 } else { 1 }
        );
        assert!(evidence[0].text.ends_with("left on device") && evidence[0].text.len() <= 800);
    }
}

#[test]
fn repeated_lines_are_all_counted() {
    for end in ["\n", "\r\n"] {
        let explanation = read(format!("step 1{end}").repeat(30_000) + "Killed");
        assert_eq!(
            (explanation.evidence[0].line, explanation.lines),
            (30_001, 30_001)
        );
    }
}

#[test]
fn a_line_of_any_length_is_quoted_whole_with_its_number() {
    for (length, end) in (0..40).flat_map(|length| [(length, "\n"), (length, "\r\n")]) {
        let (near, line) = (
            "\u{8a}\u{b}".repeat(length / 3),
            format!("{0} Xid 79 {0}", "x".repeat(length)),
        );
        let log = ["it 1", &near, "it 2", &near, &line, &near].join(end);
        let quote = &read(log).evidence[0];
        assert_eq!((quote.line, &*quote.text), (5, line.trim()));
    }
}

#[test]
fn bare_numbers_are_decoded() {
    let log = "cuda error 77\nNVRM: Xid (PCI:0000:3b:00): 79, pid=1\nexitcode: -9\nerrno=122\ncuda error 1.5";
    let decoded = read(log).decoded;
    let decoded: Vec<_> = decoded
        .iter()
        .map(|it| format!("{}: {}", it.code, it.meaning))
        .collect();
    let expected = [
        "CUDA error 77: an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS), as numbered before CUDA 10.1",
        "Xid 79: the GPU has fallen off the bus",
        "exit code 137: ended by SIGKILL",
        "errno 122: Disk quota exceeded",
    ];
    assert_eq!(decoded, expected);
}

#[test]
fn a_loud_warning_is_set_aside() {
    let explanation =
        read("ibv_exp_query_device: invalid comp_mask !!!\n  what():  std::bad_alloc\n");
    assert_eq!(explanation.cause, Some("host-memory"));
    assert_eq!(
        (explanation.evidence[0].line, explanation.dismissed[0].line),
        (2, 1)
    );
}

#[test]
fn the_fault_takes_its_options_from_the_line() {
    #[rustfmt::skip]
    let cases = [
        ("OSError: [Errno 30] Read-only file system: '/home/u/.cache'", r#"read-only-dir: {path: "~/.cache"}"#),
        ("cat: a$b.dat: No such file or directory", r#"missing-file: {path: "a$$b.dat"}"#),
        ("job.sh: line 4: h5dump: command not found", "missing-tool: {name: h5dump}"),
        ("./a: /lib64/libz.so.1: version `ZLIB_1.2.9' not found (required by /x/libpng.so)", "library-version: {state: old, library: libz}"),
        ("CUDA_ERROR_INVALID_CONTEXT", "cuda-error: {call: cuLaunchKernel, code: 201}"),
        ("*** JOB 1 ON n1 CANCELLED AT 10:00 DUE TO TIME LIMIT ***", "wall-time: {when: {time: 5s}}"),
    ];
    for (log, fault) in cases {
        assert_eq!(read(log).reproduce.unwrap().fault, fault);
    }
}
