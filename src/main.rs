fn main() -> std::process::ExitCode {
    shaderport::cli::main()
}
