//! Blanks the parts of a message that have a cause's words and do not assert it.

use super::pattern::{Pattern, pattern};

pattern!(
    /// A file called `read-only.c` names nothing. A tool's or a library's name stays, and so does
    /// the kind of a source file.
    PATH = concat!(
        r#"(?<before>^|[\s'"`(\[=])[.~]*(?<root>/)([^\s'"`:,)\]]*/)?"#,
        r"(s?bin/(?<tool>[\w.+-]+)|(?<library>lib[\w+-]+\.so[\d.]*)|(?<shm>shm)\b",
        r#"|[^\s'"`:,)\]/]*?(?<kind>\.(h|cu|o|ptx|cubin))\b)"#,
    ),
    r#"(?<before2>^|[\s'"`(\[=])[.~]*(?<root2>/)[^\s'"`:,)\]]*"#,
    r"[\w./-]+(?<source>\.(c|cc|cpp|cu|cuh|h|hpp|rs|py|f90|sh|jl|go|java))\b",
    r"\b\w+[-_][\w.-]+(?<data>\.(dat|txt|csv|log|out|in|bin|json|ya?ml|toml|cfg|h5|nc|np[yz]))\b",
);

pattern!(
    /// Settings and flags, but for those that choose a device or count ranks.
    SETTING = r"^\W*(\w+\s)?(limit|timeout|watchdog)\s*[:=]\s*[\d.:]+\s?\w*$",
    r#"[\w.-]+["']?\s?[:=]\s*(true|false)\b"#,
    r"(?<kept>(\b|--)(gpu|device|n(um)? (gpus|procs|ranks)|world size)[\w-]*)",
    r#"[\w.-]+["']?\s?=\s?(yes|no|on|off|none|[01])([^\w.]|\.?$)"#,
    r#"[\w.-]+["']?:\s*(yes|no|on|off|none|0)\s*([,;)}]|$)"#,
    r"\B--\w+(-\w+)+",
);

pattern!(
    /// A cause that is denied, or that is spoken of as something that may happen.
    DENIED = r"(\bnot|n't) (an? |the )?([\w-]+\s){1,4}(problem|issue|error|condition)\b",
    r"(\bnot|n't) (due to|caused by|because|related to|for lack of)[^.,:;]*",
    r"(nothing to do with|unrelated to|rather than|ruled out|rules out)[^.,:;]*",
    r"(\bnot|n't|\bnever) (\w+ )?(read only|full\b|out of \w+|busy|missing|too old|lost|in use)",
    r"\b(no|0|zero|without)\s(\w+\s)?(ecc|uncorrect|double.bit|illegal|oom\b|out.of.)[^.,:;]*",
    r"[^.,:;(]*\b(is|are|was|were|looks?|seems?) (fine|ok|okay|healthy|plentiful)\b",
    r"(^|[.:;(])\s*(if|in case|should) (you|your|the|it|this|there|an?|of)\s[^.,:;]*",
    r"\bto (avoid|prevent)\s[^.,:;]*",
);

pattern!(
    /// Three or more guesses in a sentence name no cause.
    GUESSES = concat!(
        r"(\b(causes|reasons|possibilities|either|maybe|perhaps|possibly|one of)\b",
        r"|\b(can|could|may|might) (be|mean|happen|occur|indicate|result|have)\b",
        r"|\b(check|make sure|ensure|verify) (that|whether|if|for|the|your)\b)",
        r"(([^.,;]|\.\S)+[,;])+([^.,;]|\.\S)+([,;]\s*(or|and)?|\sor)\s([^.]|\.\S)+",
    ),
    r"([^.?:]+\?\s*){3,}",
);

pattern!(
    /// Three or more short items with an `or` are guesses too, unless they are advice.
    ALTERNATIVES = r"[:(]\s*([\w/'-]+(\s[\w/'-]+){0,5}(,|,?\sor)\s){2,}[^.,:;()]+",
);
pattern!(
    ADVICE = r"(,|\bor)\s(please\s)?(try|use|set|ask|pass|run|check|see|load|add|free|delete)\b",
    r"(,|\bor)\s(reduce|raise|increase|lower|choose|request|install|update|restart|give)\b",
);

/// What a message asserts, with its paths still in it.
pub(super) fn with_paths(message: &str) -> String {
    let mut message = SETTING.replace(message, "${kept}");
    // The plain searches spare most messages the time that the patterns take to compile.
    if message.contains([',', ';', '?']) {
        message = GUESSES.replace(&message, ";");
    }
    // A quantity offers no alternatives. Patterns take a hyphen for a space.
    message = message.replace("one or more", "one-or-more");
    if message.contains(" or ")
        && let Some(found) = ALTERNATIVES.regex().find(message.as_bytes())
        && let Some(items) = message.get(found.range())
        && items.contains(" or ")
        && !ADVICE.is_in(items)
    {
        message.replace_range(found.range(), ";");
    }
    DENIED.replace(&message, ";")
}

pub(super) fn without_paths(message: &str) -> String {
    PATH.replace(
        message,
        "${before}${before2}${root}${root2}${tool}${library}${shm}${kind}${source}${data}",
    )
}

/// What a message asserts: no paths, settings, denials or lists of guesses.
pub fn asserted(message: &str) -> String {
    without_paths(&with_paths(message))
}
