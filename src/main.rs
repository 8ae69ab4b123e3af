fn main() {
    std::process::exit(retry_breaker::cli::main().code())
}
