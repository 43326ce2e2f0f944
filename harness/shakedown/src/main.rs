fn main() -> std::process::ExitCode {
    shakedown::command_line()
}
