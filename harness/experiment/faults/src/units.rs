//! Sizes and times, as people write them.

use std::time::Duration;

/// Reads `256MiB`, `512 M`, `1.5G`, `2GB` or a number of bytes.
///
/// A bare `K`, `M`, `G` or `T` is binary, as it is to Slurm and `ulimit`; `MB` is decimal.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let invalid = || format!("`{text}` is not a size; write it like 512MiB, 1.5G or 4096");
    let (number, unit) = split_number(text).ok_or_else(invalid)?;
    let unit = unit.to_ascii_lowercase();
    let scale = match unit.split_at_checked(1) {
        _ if matches!(&*unit, "" | "b" | "byte" | "bytes") => 1.0,
        None => return Err(invalid()),
        Some((prefix, rest)) => {
            let power = "kmgtp".find(prefix).ok_or_else(invalid)? as i32 + 1;
            match rest {
                "" | "i" | "ib" => 1024_f64.powi(power),
                "b" => 1000_f64.powi(power),
                _ => return Err(invalid()),
            }
        }
    };
    let bytes = number * scale;
    if scale == 1.0 && bytes.fract() != 0.0 {
        return Err(format!("`{text}` needs a unit, such as {number}GiB"));
    }
    if bytes >= i64::MAX as f64 {
        return Err(format!("`{text}` is too large a size"));
    }
    Ok(bytes.round() as u64)
}

/// Writes a size with three figures or so: `1.5 GiB`.
pub fn format_size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let value = format!("{:.1}", bytes as f64 / 1024_f64.powi(power as i32));
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power as usize];
    format!("{} {unit}", value.trim_end_matches(".0"))
}

/// Reads `90s`, `1.5m`, `250 ms`, `1h 30m` or a number of seconds.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let time = match split_number(text) {
        Some((seconds, "")) => Duration::try_from_secs_f64(seconds).ok(),
        // To humantime a capital M is a month, which nobody means here.
        _ => humantime::parse_duration(&text.trim().to_ascii_lowercase()).ok(),
    };
    match time {
        Some(time) if time <= YEAR => Ok(time),
        Some(_) => Err(format!("`{text}` is longer than the limit of a year")),
        None => Err(format!(
            "`{text}` is not a time; write it like 90s, 250ms or 1h30m"
        )),
    }
}

/// Splits a leading decimal number from its unit.
pub(crate) fn split_number(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(text.len());
    Some((text[..end].parse().ok()?, text[end..].trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_people_write_them() {
        for text in [
            "512M",
            "512MiB",
            "512 MiB",
            "512mi",
            "0.5G",
            " 536870912 ",
            "524288k",
        ] {
            assert_eq!(parse_size(text), Ok(512 << 20), "{text}");
        }
        assert_eq!(parse_size("2GB"), Ok(2_000_000_000));
        for text in [
            "",
            "M",
            "-1G",
            "1,5G",
            "1.5",
            "12 parsecs",
            "1é",
            "99999999P",
        ] {
            assert!(parse_size(text).is_err(), "{text}");
        }
        assert_eq!(format_size(3 << 29), "1.5 GiB");
        assert_eq!(format_size(0), "0 B");
    }

    #[test]
    fn times_read_as_people_write_them() {
        for text in [
            "90s",
            "90",
            "90 s",
            "1.5m",
            "1m30s",
            "1.5M",
            "90000ms",
            "1min 30sec",
        ] {
            assert_eq!(parse_time(text), Ok(Duration::from_secs(90)), "{text}");
        }
        for text in ["", "soon", "-1s", "1:30", "900 years"] {
            assert!(parse_time(text).is_err(), "{text}");
        }
    }
}
