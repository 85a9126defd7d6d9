fn main() -> std::process::ExitCode {
    tdlab::cli::main()
}
