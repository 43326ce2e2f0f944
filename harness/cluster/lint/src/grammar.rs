//! The values that Slurm takes for each option that it parses, whatever the site.

use std::sync::LazyLock;

use regex::Regex;

/// Options, what they take in plain words, and the same as a pattern. In a pattern, `<x>` is one of
/// the [`PARTS`], and `{{x}}` is a list of such items with commas between them.
#[rustfmt::skip]
const TABLE: &[(&str, &str, &str)] = &[
    ("mem mem-per-cpu mem-per-gpu tmp", "a whole number with K, M, G or T", "<whole>([kmgt]b?)?"),
    ("time time-min delay-boot", "minutes, HH:MM:SS or D-HH:MM:SS", "<duration>"),
    (
        "ntasks cpus-per-task cpus-per-gpu cores-per-socket sockets-per-node threads-per-core \
         mincpus ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres \
         tasks-per-node thread-spec segment",
        "a whole number above 0",
        "<positive>",
    ),
    ("core-spec", "a whole number", "<whole>"),
    ("nodes", "a number or a range, such as 2-4", r"<nodes>|<nodes>?-<nodes>?|<nodes>-<nodes>:\d+|\d+(,\d+)+"),
    ("switches", "a number, and after `@` a time", "<positive>(@.*)?"),
    ("wait-all-nodes", "0 or 1", r"\+?0*[01]"),
    ("priority", "a whole number or TOP", "[^-].*"),
    ("array", "numbers and ranges, such as 1-10:2,15%4", r"{{(<whole>(-<whole>(:<positive>)?)?(%[^,]*)?)?}}|\[[\d,:-]+\](%\d+)?"),
    ("dependency", "conditions such as afterok:123 or singleton", "0|<condition>([,?]<condition>)*"),
    ("signal", "a signal, and after `@` seconds, such as B:USR1@60", r"r?b?r?:?<signal>(@(<whole>)?)?"),
    ("begin deadline", "a time such as 16:00, now+1hour or 2030-01-20T12:00", r"uts\d{7,}|-*(<date>([ T-]+<hour>)?|<hour>([ T-]*<date>)?)[ T-]*|<now>[ -]*"),
    ("mail-type", "BEGIN, END, FAIL, ALL and the like", "(.*,)?<mail>(,.*)?"),
    ("gres", "resources such as gpu:2 or gpu:a100:2", r"{{(gres[:/])?<resource>(:<type>)?(:<count>)?}}"),
    ("gpus gpus-per-node gpus-per-socket gpus-per-task", "a number, or a type and a number such as a100:2", "{{(<type>:)?<count>|<model>}},?"),
    ("gres-flags", "enforce-binding, disable-binding and the like", "{{(enforce|disable)-binding|(one-task|multiple-tasks)-per-sharing}}"),
    ("gpu-bind", "closest, none, single:N, per_task:N, map_gpu:LIST or mask_gpu:LIST", r"(verbose,)?([cn].*|(single|per_task):<whole>.*|map_gpu:{{\d+(\*\d+)?}},?|mask_gpu:{{<mask>}},?)"),
    ("gpu-freq", "low, medium, high, highm1 or a number", r"(?-i){{(verbose|(memory=)?(\d+|low|medium|high|highm1))?}}"),
    ("cpu-freq", "a frequency, a range of them or a governor", r"<governor>[^:]*|<frequency>[^:-]*(-<frequency>[^:]*(:<governor>.*)?)?"),
    ("mem-bind", "local, none, rank, map_mem:LIST and the like", "<binding>([,;]<binding>)*"),
    ("distribution", "block, cyclic, arbitrary or plane=N, such as block:cyclic", r"plane(=<positive>)?(,(no)?pack)?|((<order>|arbitrary|hostfile)(:(<order>|fcyclic)){0,2})(,((no)?pack)?)?|(no)?pack"),
    ("extra-node-info", "sockets, cores and threads, such as 2:8:1", r"(<range>)?(:(<range>)?){0,2}"),
    ("hint", "compute_bound, memory_bound, multithread or nomultithread", "{{(compute|memory)_bound|(no)?multithread}}"),
    ("exclusive", "user, mcs or topo", "user|mcs|topo|exclusive|oversubscribe"),
    ("no-kill", "off", "off|no|set"),
    ("requeue", "expedited", "expedite(d)?"),
    ("kill-on-invalid-dep", "yes or no", "yes|no"),
    ("open-mode", "append or truncate", "[at].*"),
    ("get-user-env", "seconds, with S or L", r"[+-]?\d*([sl].*)?"),
    ("profile", "all, none, energy, task, lustre or network", ".*(all|none|energy|task|lustre|network).*"),
    ("acctg-freq", "intervals such as task=30", r"{{(\+?\d[^,]*|[^,]*(task|energy|network|ofed|filesystem|lustre)=\+?\d[^,]*)?}}"),
];

/// A part may use those below it.
#[rustfmt::skip]
const PARTS: &[(&str, &str)] = &[
    ("duration", r"-1|infinite|unlimited|\d+-(\d+(:\d+){0,2})?|-\d+|\d+(:\d+){0,2}"),
    ("nodes", "<whole>k?m?"),
    ("condition", r"singleton|<job>|after(any|ok|notok|corr|burstbuffer)?(:<job>(\+<positive>([^\d:,?].*)?)?)+"),
    ("job", r"<positive>(_(\d*|\*|\[[\d,-]+\]))?"),
    ("signal", "-?<positive>|(sig)?(hup|int|quit|abrt|kill|alrm|term|chld|usr[12]|urg|cont|stop|tstp|ttin|ttou|xcpu|pipe)"),
    ("hour", "midnight|noon|elevenses|fika|(?-i:t)eatime|<clock>"),
    ("date", r"(?-i:t)(oday|omorrow)|\d{4}-(0[1-9]|1[0-2])-<day>|(0?[1-9]|1[0-2])[./]<day>([./]\d\d)?|(0[1-9]|1[0-2])<day>(\d\d)?"),
    ("clock", r"([01]?\d|2[0-3])(:[0-5]\d){1,2}( *am)?|(0?\d|1[0-2])(:[0-5]\d){1,2} *pm"),
    ("day", r"0?[1-9]|[12]\d|3[01]"),
    ("now", r"now *([+-] *\d+ *((second|minute|hour|day|week)s?)?)?"),
    ("mail", "none|begin|end|fail|requeue|all|invalid_depend|stage_out|time_limit(_[589]0)?|array_tasks"),
    // A site names its own resources, but none is `gpu` with its count run on.
    ("resource", r"(?-i:gpu)|gpu_?[a-z][\w-]+|([a-fh-z]|g[a-oq-z]|gp[a-tv-z])[\w-]*"),
    ("model", r"[a-z][\w.-]*\d[\w.-]*"),
    ("type", r"[a-z][\w.-]*|\d[\d.]*[a-z_][\w.-]+"),
    ("count", "<whole>[kmgtp]?"),
    ("binding", "p|prefer|(no)?sort|q|quiet|v|verbose|no|none|rank|local|(map|mask)_?mem[:=]<mask>(,<mask>)*,?([:=][^,]*)?"),
    ("mask", r"(0x)?[\da-f]+(\*\d+)?"),
    ("governor", "conservative|ondemand|performance|powersave|schedutil|userspace"),
    ("frequency", "low|medium|high|highm1|<positive>"),
    ("order", r"\*|block|cyclic"),
    ("range", r"\*|<whole>[km]?(-<positive>[km]?)?"),
    ("positive", r"\+?0*[1-9]\d*"),
    ("whole", r"\+?\d+"),
];

pub struct Grammar {
    names: &'static str,
    /// What the option takes, in plain words.
    pub wanted: &'static str,
    pattern: LazyLock<Regex, Box<dyn FnOnce() -> Regex + Send>>,
}

/// Returns `None` for an option whose value only the site can judge.
pub fn of(option: &str) -> Option<&'static Grammar> {
    static ALL: LazyLock<Vec<Grammar>> = LazyLock::new(|| {
        let grammar = |&(names, wanted, pattern): &(_, _, &'static str)| Grammar {
            names,
            wanted,
            pattern: LazyLock::new(Box::new(|| compile(pattern))),
        };
        TABLE.iter().map(grammar).collect()
    });
    ALL.iter()
        .find(|it| it.names.split_whitespace().any(|name| name == option))
}

impl Grammar {
    pub fn takes(&self, value: &str) -> bool {
        let has_ranges = matches!(self.names, "nodes" | "array");
        self.pattern.is_match(value) && !(has_ranges && value.split(',').any(descends))
    }
}

fn descends(range: &str) -> bool {
    let number = |text: &str| text.split([':', '%']).next()?.parse::<u64>().ok();
    let ends = range.split_once('-');
    ends.and_then(|(first, last)| Some(number(first)? > number(last)?)) == Some(true)
}

fn compile(pattern: &str) -> Regex {
    let mut pattern = pattern.to_owned();
    while let Some((before, rest)) = pattern.split_once("{{")
        && let Some((item, after)) = rest.split_once("}}")
    {
        pattern = format!("{before}(({item})(,({item}))*){after}");
    }
    for (name, part) in PARTS {
        pattern = pattern.replace(&format!("<{name}>"), &format!("({part})"));
    }
    Regex::new(&format!("(?i)^({pattern})$")).expect("the tests try every pattern")
}
