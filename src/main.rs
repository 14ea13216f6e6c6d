fn main() -> std::process::ExitCode {
    sekisho::run()
}
