//! Reads from `/proc` the memory, threads, files and CPU time of a process and all its descendants.

use std::fs;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, Default)]
pub struct ResourceUsage {
    /// Proportional set size, so that a page which several of them map counts once.
    pub pss_kb: u64,
    pub threads: usize,
    pub files: usize,
    /// User and system time so far, in steps of 10 ms.
    pub cpu_ms: u64,
}

/// A process that ends while it is read counts as nothing.
pub fn usage(root: u32) -> ResourceUsage {
    let mut usage = ResourceUsage::default();
    let mut waiting = vec![PathBuf::from(format!("/proc/{root}"))];
    while let Some(process) = waiting.pop() {
        let read = |name: &str| fs::read_to_string(process.join(name)).unwrap_or_default();
        let list = |name: &str| fs::read_dir(process.join(name)).into_iter().flatten();
        let (memory, stat) = (read("smaps_rollup"), read("stat"));
        let pss = memory.lines().filter_map(|line| line.strip_prefix("Pss:"));
        usage.pss_kb += sum(pss.flat_map(str::split_whitespace));
        // The program's name, in brackets, may hold spaces.
        let fields = stat.rsplit(')').next().unwrap_or_default();
        usage.cpu_ms += 10 * sum(fields.split_whitespace().skip(11).take(2));
        usage.files += list("fd").count();
        for thread in list("task").flatten() {
            usage.threads += 1;
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            let children = children.split_whitespace();
            waiting.extend(children.map(|child| PathBuf::from(format!("/proc/{child}"))));
        }
    }
    usage
}

fn sum<'a>(words: impl Iterator<Item = &'a str>) -> u64 {
    words.flat_map(str::parse::<u64>).sum()
}
