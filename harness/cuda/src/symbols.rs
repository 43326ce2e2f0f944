//! Which symbol `cuGetProcAddress` means by a name and a CUDA version.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::LazyLock;

/// For each call, the CUDA version that brought it, and those that gave it the next `_vN`.
static VERSIONS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    let rows = include_str!("symbols.tsv").lines().skip(1);
    rows.filter_map(|row| row.split_once('\t')).collect()
});

/// The failures in `CUdriverProcAddressQueryResult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoSymbol {
    Unknown = 1,
    NotYet = 2,
}

/// The symbol that a program built for `version` links when it calls `name`.
pub fn driver_symbol(name: &str, version: i32) -> Result<String, NoSymbol> {
    let versions = VERSIONS
        .get(name)
        .ok_or(NoSymbol::Unknown)?
        .split_whitespace();
    match versions
        .flat_map(str::parse)
        .filter(|&since: &i32| since <= version)
        .count()
    {
        0 => Err(NoSymbol::NotYet),
        1 => Ok(name.to_owned()),
        revision => Ok(format!("{name}_v{revision}")),
    }
}

/// The names under which to look for a symbol, best first.
pub fn stream_variants(symbol: &str, per_thread: bool) -> impl Iterator<Item = CString> {
    let suffixes: &[_] = if per_thread {
        &["_ptsz", "_ptds", ""]
    } else {
        &[""]
    };
    suffixes
        .iter()
        .flat_map(move |suffix| CString::new([symbol, suffix].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_picks_the_signature() {
        let create = |version| driver_symbol("cuCtxCreate", version);
        assert_eq!(create(1000), Err(NoSymbol::NotYet));
        assert_eq!(create(2000).unwrap(), "cuCtxCreate");
        assert_eq!(create(11030).unwrap(), "cuCtxCreate_v2");
        assert_eq!(create(11040).unwrap(), "cuCtxCreate_v3");
        assert_eq!(create(13000).unwrap(), "cuCtxCreate_v4");
        assert_eq!(
            driver_symbol("cuCtxCreate_v2", 13000),
            Err(NoSymbol::Unknown)
        );
    }
}
