use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;

use shakedown_evidence::Spool;

use super::Secrets;
use super::evidence::{Mask, Pass};
use crate::yaml::{self, Node};

static INHERITED: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let variables = [
        ("PGPASSWORD", "correct horse"),
        ("SMTP_PASS", "hunter2"),
        ("DB_PWD", "test"),
        ("ODD_SECRET", "it's \"$5\" \\o/"),
        ("deploy_key", "first line\nsecond line"),
        ("DATABASE_URL", "postgres://me:s3cr3t-pw@db/runs"),
        ("HF", "hf_plainly_named"),
        ("CUDA_VISIBLE_DEVICES", "3"),
        ("KEYBOARD", "international"),
        ("USE_TOKEN", "true"),
        ("AUTH_METHOD", "kerberos"),
        ("TOKEN_FILE", "/absent/token"),
    ];
    variables
        .map(|(name, value)| (name.into(), value.into()))
        .into()
});

fn secrets(words: &[&str]) -> Secrets {
    Secrets::new(&INHERITED, |finder| finder.words(words))
}

#[test]
fn secrets_and_listings_go() {
    let secrets = secrets(&[]);
    for (printed, shown) in [
        ("+ psql -p 'correct horse'", "+ psql -p '$PGPASSWORD'"),
        ("535 bad login hunter2", "535 bad login $SMTP_PASS"),
        ("+ DB_PWD=test make test", "+ DB_PWD=$DB_PWD make test"),
        (
            r#"{"odd": "it's \"$5\" \\o/"}"#,
            r#"{"odd": "$ODD_SECRET"}"#,
        ),
        ("cut at correct ho…", "cut at $PGPASSWORD…"),
        ("…rect horse", "…$PGPASSWORD"),
        ("second line", "$deploy_key"),
        ("at postgres://me:s3cr3t-pw@db/runs", "at $DATABASE_URL"),
        ("password s3cr3t-pw", "password $URL_PASSWORD"),
        (
            "GET https://you:p@ss@host/a@b",
            "GET https://you:$URL_PASSWORD@host/a@b",
        ),
        (r#"'it\'s "$5" \\o/'"#, "'$ODD_SECRET'"),
        (
            r#"declare -x A="it's \"\$5\" \\o/""#,
            r#"declare -x A="$ODD_SECRET""#,
        ),
        (r"correct\ horse correct%20horse", "$PGPASSWORD $PGPASSWORD"),
        (
            "clone https://ghp_ab12@host/a",
            "clone https://$URL_PASSWORD@host/a",
        ),
        ("GET /a?token=abcdefg&b=1", "GET /a?token=$SECRET&b=1"),
        ("> X-Api-Key: ab12cd34", "> X-Api-Key: $SECRET"),
        (
            r#"{"password": "opensesame"}"#,
            r#"{"password": "$SECRET"}"#,
        ),
        ("+ API_TOKEN=from-a-file", "+ API_TOKEN=$SECRET"),
        ("CUDA_VISIBLE_DEVICES=3\n", "CUDA_VISIBLE_DEVICES=…\n"),
    ] {
        assert_eq!(secrets.text(printed), shown);
        assert_eq!(secrets.text(shown), shown);
    }
    let cut = format!("{}correct h{}", "a".repeat(4087), "b".repeat(4096));
    assert!(secrets.text(&cut).contains("a$PGPASSWORDb"));
}

#[test]
fn a_content_loses_its_secrets_wherever_its_blocks_end() {
    let secrets = secrets(&[]);
    let mut spool = Spool::new(std::env::temp_dir());
    let mut masked = |bytes: &[u8]| {
        spool.write_all(bytes).unwrap();
        let mut content = spool.finish();
        content.mask(&mut Pass::new(&secrets, true));
        content.head(u64::MAX).unwrap()
    };
    assert_eq!(masked(b"\x01hunter2\x02"), b"\x01*******\x02");
    assert_eq!(masked(b"cut: correct ho"), "cut: …".as_bytes());
    let row = |word: &str| word.repeat(200_000).into_bytes();
    assert!(masked(&row("correct horse")) == row("$PGPASSWORD"));
    assert!(masked(&row("second line\n")) == row("$deploy_key\n"));
}

#[test]
fn messages_and_results_stay() {
    let secrets = secrets(&[
        "--use-token",
        "training",
        "--sort-key=temperature",
        "--pass=2",
    ]);
    for text in [
        "CUDA_VISIBLE_DEVICES=3 names no GPU",
        "true, international, kerberos, test and DB_PWD=testing",
        "cannot open /absent/token",
        "cannot write /run/secret: Read-only file system",
        "ms_per_token=12.3456 eos_token=<|end|> next token: garden7",
        "training by temperature, --pass=2",
        "ssh://git@host:22/a and http://host:80/b@c and x://me:$PASSWORD@host",
    ] {
        assert_eq!(secrets.text(text), text);
    }
}

#[test]
fn a_secret_inside_an_argument_goes_wherever_it_is_printed() {
    for word in [
        "https://host/a?token=planted7",
        "X-Api-Key: planted7",
        r#"{"password": "planted7"}"#,
        "--env=EXTRA=--api-key=planted7",
    ] {
        let shown = secrets(&[word]).text("refused planted7");
        assert!(shown.starts_with("refused $"), "{word}: {shown}");
    }
}

#[test]
fn a_shell_line_names_the_variables_and_gives_the_same_words() {
    let odd = format!("<{}>", INHERITED["ODD_SECRET"]);
    let words = [
        "--token=hf_plainly_named",
        "--env=SMTP_PASS=another-one",
        "--password",
        "abc",
        "ftp://me:pw@host",
        "curl -H 'Authorization: Bearer eyJ0.eyJ1'",
        &odd,
        "",
    ];
    let line = crate::text::shell_line(secrets(&words).words(&words.map(String::from)));
    insta::assert_snapshot!(line, @r#"--token="$HF" --env=SMTP_PASS="$SMTP_PASS_2" --password "$PASSWORD" ftp://me:"$URL_PASSWORD_2"@host 'curl -H '\''Authorization: Bearer '"$TOKEN"''\''' '<'"$ODD_SECRET"'>' ''"#);
    let echoed = testkit::succeed(
        Command::new("sh")
            .args(["-c", &format!("printf '%s\\n' {line}")])
            .envs(&*INHERITED)
            .envs([("SMTP_PASS_2", "another-one"), ("PASSWORD", "abc")])
            .envs([("URL_PASSWORD_2", "pw"), ("TOKEN", "eyJ0.eyJ1")]),
    );
    assert_eq!(echoed, words.join("\n") + "\n");
}

#[test]
fn a_document_names_the_variables_as_each_key_expands_them() {
    let text = r#"
command: [prog, -pcorrect horses]
env: {DB_PWD: test, TARGET: test}
setup: [echo hunter2 'a hunter2' "b hunter2", [echo, hunter2]]
"#;
    let document: Node = yaml::parse(text).unwrap().remove(0);
    insta::assert_snapshot!(yaml::emit(&secrets(&[]).document(&document)), @r#"
    command:
    - prog
    - -p${PGPASSWORD}s
    env:
      DB_PWD: ${DB_PWD}
      TARGET: test
    setup:
    - echo "$SMTP_PASS" 'a '"$SMTP_PASS"'' "b ""$SMTP_PASS"""
    - - echo
      - ${SMTP_PASS}
    "#);
}
