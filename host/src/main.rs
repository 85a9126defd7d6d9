use std::process::ExitCode;

fn main() -> ExitCode {
    let _watch = tdlab::plugins::loader::crash::watch();
    // Where the system cannot say, the search path is left to find it.
    let program = std::env::current_exe().unwrap_or_else(|_| "tdlab".into());
    tdlab::cli::execute(&program, std::env::args_os()).into()
}
