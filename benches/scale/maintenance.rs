//! Times the commands that read a whole site, once each: exports, bundles, backup, retention and erasure.

use std::fs;
use std::thread::scope;
use std::time::Duration;

use anyhow::Result;
use tipring_runner::Settings;

use crate::calls::call_and_hear_greeting;
use crate::peers::free_address;
use crate::site::Site;
use crate::{show, timed};

const COMMANDS: [&str; 7] = [
    "tables export orders out/orders.csv",
    "directory export out/people.csv",
    "bundle export out/site.yaml",
    "bundle diff out/site.yaml",
    "--data out/other bundle apply out/site.yaml",
    "calls export out/calls.csv",
    "backup out/site.backup --passphrase-file password",
];
const ERASE: &str = "calls erase 2025550123";

pub fn time(site: &Site) -> Result<()> {
    let _none = fs::remove_dir_all(site.path("out"));
    fs::create_dir(site.path("out"))?;
    for file in ["settings.db", "calls.db"] {
        let bytes = fs::metadata(site.path("data").join(file))?.len();
        println!("{file} has {} MB", bytes >> 20);
    }
    for command in COMMANDS {
        show(command, &[timed(|| site.run(command))?]);
    }
    fs::remove_dir_all(site.path("out"))?;

    let store = site.store()?;
    let keep = Settings::load(&store)?.keep;
    let sweep = timed(|| Ok(store.sweep(&keep)?.map(|mut it| it.step()).transpose()?))?;
    show("a pass of retention, with nothing due", &[sweep]);

    let address = free_address("127.0.0.1");
    let _daemon = site.serve(&format!("--line sip:{address}"))?;
    scope(|scope| {
        let erasing = scope.spawn(|| timed(|| site.run(ERASE)));
        let mut worst = Duration::ZERO;
        while !erasing.is_finished() {
            let (mut phone, wait) = call_and_hear_greeting(address);
            phone.hang_up();
            worst = worst.max(wait);
        }
        show(ERASE, &[erasing.join().unwrap()?]);
        show("the longest wait for a greeting meanwhile", &[worst]);
        Ok(())
    })
}
