//! Runs TFHE-rs for toruslab's benchmark and cross-check. It makes keys for the parameter set on
//! its command line, prints `ready`, and then answers each line of standard input with one line.

mod batch;
mod client;
mod cross_check;
mod huge_pages;
mod server;
mod settings;
mod timing;

use std::process::ExitCode;

use settings::Settings;

#[global_allocator]
static ALLOCATOR: huge_pages::HugePages = huge_pages::HugePages;

const USAGE: &str = "usage: tfhe-rs-timer pbs|keyswitch|ks-pbs|cross-check KEY=VALUE...";

fn serve() -> Result<(), String> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (work, settings) = arguments.split_first().ok_or(USAGE)?;
    let settings = Settings::parse(settings)?;
    let (switches, rotates) = match work.as_str() {
        "pbs" => (false, true),
        "keyswitch" => (true, false),
        "ks-pbs" => (true, true),
        "cross-check" => return cross_check::serve(&settings),
        _ => return Err(USAGE.into()),
    };
    match settings.get::<u32>("torus_bits")? {
        32 => timing::serve::<u32>(switches, rotates, &settings),
        64 => timing::serve::<u64>(switches, rotates, &settings),
        bits => Err(format!("torus_bits is {bits}, but must be 32 or 64")),
    }
}

fn main() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::from(2)
        }
    }
}
