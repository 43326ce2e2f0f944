use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shakedown_faults::Value;

use crate::{CommandLine, Diagnostic, Loader, Scenario, Template, load_all};

fn load(text: &str) -> Result<Vec<Scenario>, Diagnostic> {
    Loader::new([("SIZE".into(), "1G".into())]).text(Path::new("s.yaml"), Path::new("/"), text)
}

fn spec_of(text: &str) -> String {
    format!("{:?}", load(text).unwrap()[0].spec)
}

fn shown(diagnostic: &Diagnostic) -> String {
    anstream::adapter::strip_str(&diagnostic.to_string()).to_string()
}

const CLEAN: &str = "\
command: [prog, '1']
faults:
  - host-memory: {limit: 512MiB}
env: {A: '12.10', B: 'no'}
expect: {outcome: [crash], message: [sorry]}
";

#[test]
fn other_spellings_mean_the_same() {
    let spellings = [
        "command: [prog, 1]\nfaults:\n  host-memory: {limit: 512 M}\nenv: {A: 12.10, B: no}\nexpect: {outcome: crash, message: sorry}",
        "---\n# note\n<<: &base {command: [prog, 1], env: {A: 0}}\nenv: {A: 12.10, B: no}\nfaults: [{host-memory: {<<: {limit: 1G}, limit: 0.5G}}]\nexpect: {outcome: crash, message: sorry}\n---\n",
    ];
    for text in spellings {
        assert_eq!(spec_of(text), spec_of(CLEAN), "{text}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let files = [
        ("crlf é.yml", CLEAN.replace('\n', "\r\n").into_bytes()),
        ("bom.YAML", format!("\u{feff}{CLEAN}").into_bytes()),
        ("utf16.yaml", utf16),
        ("cr.yaml", CLEAN.replace('\n', "\r").into_bytes()),
        (
            "joined.yaml",
            format!("\u{feff}# A\n---\n\u{feff}{CLEAN}").into_bytes(),
        ),
    ];
    let dir = tempfile::tempdir().unwrap();
    for (name, bytes) in &files {
        std::fs::write(dir.path().join(name), bytes).unwrap();
    }
    let scenarios = load_all(&[dir.path().into()], &Loader::new([])).unwrap();
    assert_eq!(scenarios.len(), files.len());
    assert!(
        scenarios
            .iter()
            .all(|scenario| format!("{:?}", scenario.spec) == spec_of(CLEAN))
    );
}

#[test]
fn a_bare_tilde_is_the_home() {
    let text = "command: x\nfaults: [{missing-file: {path: ~}}]\nfiles: {from: ., to: ~}";
    let scenarios = load(text).unwrap();
    assert_eq!(scenarios[0].spec.files[0].to, Some(Template::new("~")));
    assert_eq!(
        scenarios[0].spec.faults[0].0.value("path"),
        Some(&Value::Text("~".into()))
    );
}

#[test]
fn a_matrix_gives_values_to_any_key() {
    let text = "command: x\nranks: $N\nfaults: [{host-memory: {limit: $SIZE, mode: $MODE}}]\nmatrix: {N: [1, 2], MODE: [kill, refuse]}";
    let scenarios = load(text).unwrap();
    assert_eq!(scenarios.len(), 4);
    let third = &scenarios[2];
    assert_eq!(third.name, "s.yaml [N=2, MODE=kill]");
    assert_eq!(third.spec.ranks.map(u32::from), Some(2));
    assert_eq!(
        third.spec.faults[0].0.value("limit"),
        Some(&Value::Number(1 << 30))
    );
    assert_eq!(
        third.spec.faults[0].0.value("mode"),
        Some(&Value::Text("kill".into()))
    );
}

#[test]
fn errors_give_the_line_and_the_cause() {
    let bad = [
        "command: x\nfaults:\n  - read-only-dri\n",
        "command: x\nfaults: [missing-nvcc]\nexpect:\n  mesage: nvcc\n",
        "command: x\nfaults:\n  - host-memory:{limit:64MiB}\n",
        "command: x\nfaults:\n  - host-memory:\n      limit: lots\n",
        "command: x\nfaults:\n  - host-memory:\n      limt: 1G\n",
        "command: x\nfaults:\n  - host-memory:\n    limit: 1G\n",
        "command: x\nfaults:\n  - wall-time\n",
        "command: x\nfaults:\n  - syscall-error: {call: fopen}\n",
        "command: x\nfaults:\n  - cuda-error: {call: cudaMalloc}\n",
        "command: x\nranks: 2\nfaults:\n  - gpu-busy: {rank: 2}\n",
        "command: x\nfaults: []\ncommand: y\n",
        "faults: []\n",
        "command: [x, $DEVICE_ORDNAL]\nfaults: []\n",
        "command: x\nfaults: []\nexpect:\n  outcome: skipped\n",
        "command: x\nfaults: []\nexpect:\n  matches: '(é'\n",
        "command: x\nfaults: []\n---\nabout: é\ncommand: x\nfaults: []\nranks: many\n",
        "command: echo error: no\nfaults: []\n",
        "command: x\nfaults:\n\t- missing-nvcc\n",
        "version: 2\nsomething: new\n",
        "# nothing\n",
        "command: x\nfaults: []\nexpect: {matches: '.*'}\n",
        "command: x\nfaults: []\nfiles: [no-such-input]\n",
        "command: x\rfaults: []\rmessage: sorry\r",
        "command: x\nfaults: []\ntags: slow, gpu\n",
        "command: x\nfaults: []\nmatrix:\n  N: 1, 2\n",
        "command: x\nfaults:\n  - read-only-dir: ~/.cache\n",
        "command: x\nfaults:\n  - host-memory: {limit: 512}\n",
        "command: x\nfaults: []\ndevices: {memory: 80}\n",
        "command: x\nfaults:\n  - gpu-busy: {rank: []}\n",
        "command: x\nfaults: []\nrequires: [{}]\n",
        "command: x\nfaults: []\nname: ''\n",
        "command: x\nfaults: []\nenv:\n  EARLY: $LATE/x\n  LATE: 1\n",
        "command: x\nfaults: []\nenv:\n  A: 1\n  A: 2\n",
        "command: &same x\nfaults: []\n---\ncommand: *same\nfaults: []\n",
        "command: x\nfaults: []\nlogs: *.log\n",
        "command: [x, ${HOME}]\nfaults: []\n",
        "command: [x, \"a\\0\"]\nfaults: []\n",
        "command: x\nfaults:\u{a0}no-gpu\n",
        "command:\u{a0}x\nfaults: []\n",
        "command: é\nfaults: []\n\x1a",
    ];
    let all: Vec<_> = bad
        .iter()
        .map(|text| shown(&load(text).unwrap_err()))
        .collect();
    insta::assert_snapshot!(all.join("\n\n"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let mut aliases = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..20 {
        aliases += &format!(
            "a{level}: &a{level} [{}]\n",
            format!("*a{}, ", level - 1).repeat(8)
        );
    }
    let values = format!("[{}]", "1, ".repeat(100));
    let matrix =
        format!("command: x\nfaults: []\nmatrix: {{A: {values}, B: {values}, C: {values}}}");
    let with = |keys: &str| format!("command: x\nfaults: []\n{keys}");
    let doubling = |first: &str| {
        let next = |n| format!("  V{}: $V{n}$V{n}\n", n + 1);
        with(&format!(
            "env:\n  V0: {first}\n{}",
            (0..60).map(next).collect::<String>()
        ))
    };
    let long = "x".repeat(10_000);
    for (text, limit) in [
        (aliases, "100000 values"),
        (
            format!("a: &a {long}\nb: [{}]", "*a, ".repeat(2000)),
            "100000 values or 16 MiB",
        ),
        (matrix, "10000 scenarios"),
        (
            with(&format!(
                "about: {long}\nmatrix: {{A: {values}, B: {values}}}"
            )),
            "64 MiB",
        ),
        ("[".repeat(500_000), "64 levels"),
        ("- ".repeat(100) + "x", "64 levels"),
        (doubling("x"), "128 KiB"),
        (doubling("$RUN_DIR"), "128 KiB"),
        (with("ranks: 4000000000"), "1000000 ranks"),
        (with("devices: 65"), "64 devices"),
    ] {
        let diagnostic = load(&text).unwrap_err();
        let message = &diagnostic.message;
        assert!(
            message.starts_with(&format!("past the limit of {limit}")),
            "{message}"
        );
        assert!(shown(&diagnostic).len() < 4000, "{limit}");
    }
}

#[test]
fn the_largest_matrix_loads() {
    let values: Vec<_> = (0..10_000).collect();
    let text = format!(
        "command: x\nfaults: []\nresult: {{lines: '\\w+ \\d+'}}\nmatrix: {{N: {values:?}}}"
    );
    let scenarios = load(&text).unwrap();
    assert_eq!(scenarios.len(), values.len());
    assert_eq!(scenarios[9_999].name, "s.yaml [N=9999]");
}

#[test]
fn endless_and_blocking_files_are_refused() {
    let dir = tempfile::tempdir().unwrap();
    nix::unistd::mkfifo(&dir.path().join("pipe.yaml"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let errors = load_all(&["/dev/zero".into(), dir.path().into()], &Loader::new([])).unwrap_err();
    let messages: Vec<_> = errors.iter().map(|error| &error.message).collect();
    assert_eq!(
        messages,
        [
            "past the limit of 1 MiB for a scenario file",
            "this is no ordinary file"
        ]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_read_or_refused_at_one_of_its_lines(at in 0..CLEAN.len(), cut in 0..4_usize, put in "[\\[\\]{}:,&*!|>'\"%#é\\-\n\t $~a-c]{0,4}") {
        let text = format!("{}{put}{}", &CLEAN[..at], &CLEAN[(at + cut).min(CLEAN.len())..]);
        if let Err(diagnostic) = load(&text) {
            prop_assert!(shown(&diagnostic).contains("s.yaml"));
            let line = diagnostic.excerpt.map(|excerpt| excerpt.line);
            prop_assert!(line.is_some_and(|line| line <= text.lines().count()), "{line:?} {}", diagnostic.message);
        }
    }

    #[test]
    fn any_text_survives_as_a_word(word in "\\PC{0,20}") {
        prop_assume!(!word.starts_with('~'));
        let quoted = serde_json::to_string(&word.replace('$', "$$")).unwrap();
        let scenarios = load(&format!("command: [x, {quoted}]\nfaults: []")).unwrap();
        let CommandLine::Words(words) = &scenarios[0].spec.command else { panic!("a list is words") };
        prop_assert_eq!(words[1].expand_lossy(&[].into()), &*word);
        prop_assert_eq!(shlex::split(&words[1].shell_word()), Some(vec![word]));
    }
}

#[test]
fn templates_expand_names_and_the_home() {
    let env = [("HOME".into(), "/h".into()), ("A".into(), "1".into())].into();
    assert_eq!(
        Template::new("~/$A${A}x/$$A/~/$5$").expand(&env),
        "/h/11x/$A/~/$5$"
    );
}
