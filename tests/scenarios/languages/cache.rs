//! Makes a cache folder in the home. With an argument, it returns the error.

fn main() -> std::io::Result<()> {
    let made = std::fs::create_dir(std::env::var("HOME").unwrap() + "/cache");
    if std::env::args().len() == 1 {
        made.as_ref().unwrap();
    }
    made
}
