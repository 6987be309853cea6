//! `tipring doctor`: checks the whole box, and says how to mend each fault.

mod self_call;
mod staff;
mod support;

use std::fmt::Display;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use super::alarms;
use tipring_daemon::ControlRequest;
use tipring_engines::Engine;
use tipring_line::Line;
use tipring_runner::Services;
use tipring_store::Store;

use crate::prelude::*;

#[derive(Args)]
pub(crate) struct Doctor {
    /// Leave out the self-call, which takes half a minute and slows any call in progress
    #[arg(long)]
    quick: bool,
    /// Fail only for the programs, the models and the stored site, and not for devices or alarms
    #[arg(long)]
    installation: bool,
    /// Also write the findings, settings, flows and recent timings, with no caller's data
    #[arg(long, value_name = "FILE.json")]
    support_bundle: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum FindingLevel {
    Ok,
    Warning,
    Fault,
}

/// The text of a warning or a fault ends with its remedy.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Finding {
    check: &'static str,
    level: FindingLevel,
    text: String,
}

impl Finding {
    fn ok(check: &'static str, text: impl Display) -> Finding {
        Finding {
            check,
            level: FindingLevel::Ok,
            text: text.to_string(),
        }
    }

    fn warning(check: &'static str, text: impl Display, remedy: &str) -> Finding {
        Finding {
            check,
            level: FindingLevel::Warning,
            text: format!("{text}; {remedy}"),
        }
    }

    fn fault(check: &'static str, text: impl Display) -> Finding {
        Finding {
            check,
            level: FindingLevel::Fault,
            text: format!("{text:#}"),
        }
    }

    /// tipring's errors name their own remedies.
    fn of(check: &'static str, result: Result<impl Display, impl Display>) -> Finding {
        result.map_or_else(
            |error| Finding::fault(check, error),
            |text| Finding::ok(check, text),
        )
    }
}

struct Report<'a> {
    out: &'a mut Output<Finding>,
    findings: Vec<Finding>,
}

impl Report<'_> {
    fn add(&mut self, findings: impl IntoIterator<Item = Finding>) -> std::io::Result<()> {
        for finding in findings {
            self.out.item(&finding, |Finding { check, level, text }| {
                let level = ["ok", "WARN", "FAULT"][*level as usize];
                format!("{:<17}  {text}", format!("{level} {check}"))
            })?;
            self.findings.push(finding);
        }
        self.out.flush()
    }

    fn has_no_fault(&self, counts: impl Fn(&str) -> bool) -> bool {
        self.findings
            .iter()
            .all(|it| it.level != FindingLevel::Fault || !counts(it.check))
    }
}

impl Doctor {
    pub async fn execute(self, data: &SiteData, out: &mut Output<Finding>) -> Result<()> {
        let (folder, mut report) = (
            data.folder()?,
            Report {
                out,
                findings: Vec::new(),
            },
        );
        let stored = data
            .store()
            .and_then(|store| Ok(store.verify().map(|()| store)?));
        report.add([Finding::of(
            "databases",
            stored.as_ref().map(|_| "both are sound"),
        )])?;
        let store = stored.unwrap_or_else(|_| Store::empty());
        // Workers of its own, so that a daemon is not left holding models that it does not need.
        let services = Services::new(store.clone())?;
        report.add(processor())?;
        for engine in [
            Engine::Hearing,
            Engine::Voice,
            Engine::Embedder,
            Engine::Llm,
        ] {
            let warmed = services.engines.warm(engine).await;
            report.add([Finding::of(
                "models",
                warmed.map(|()| format!("the {engine} runs")),
            )])?;
        }
        report.add(flows(&store)?)?;
        if folder.is_dir() {
            let free =
                tipring_daemon::check_disk(&folder).map(|bytes| format!("{} MB free", bytes >> 20));
            report.add([Finding::of("disk", free), permissions(&folder)])?;
        }
        report.add([clock(&services)])?;
        report.add(lines(data, &services).await?)?;
        if !self.installation {
            report.add(staff::check(&services).await?)?;
        }
        let standing = alarms::active(data).await?.into_iter();
        report.add(standing.map(|alarm| {
            Finding::fault(
                "alarms",
                format_args!(
                    "{}. If the alarm then stays, run `tipring alarms clear '{}'`",
                    alarm.text, alarm.key
                ),
            )
        }))?;
        drop(services);
        if !self.quick && report.has_no_fault(|check| check == "models") {
            let failed = |error| {
                vec![Finding::fault(
                    "self-call",
                    format_args!("{error:#}; try again when the box is idle"),
                )]
            };
            report.add(self_call::run(&store).await.unwrap_or_else(failed))?;
        }
        if let Some(file) = &self.support_bundle {
            support::write(&data.path(file)?, &store, &report.findings)?;
        }
        let counts =
            |check: &str| !self.installation || !["lines", "alarms", "disk"].contains(&check);
        report.out.fail_if(!report.has_no_fault(counts));
        Ok(())
    }
}

fn processor() -> impl Iterator<Item = Finding> {
    tipring_engines::worker_builds().into_iter().map(|(program, used)| {
        let name = program.file_name().unwrap_or_default().display().to_string();
        let used = match used {
            Ok(used) => used,
            Err(error) => return Finding::fault("processor", format_args!("{name} does not run ({error}); install the package, or build it on this box")),
        };
        let text = format!("{name} uses {}", if used.is_empty() { "no vector instructions" } else { &used });
        match tipring_engines::fast_build() {
            Some(best) if !used.to_lowercase().contains(best) => Finding::warning("processor", format_args!("{text}, though this CPU has {best}"), "install the package, or build from a clone"),
            _ => Finding::ok("processor", text),
        }
    })
}

fn flows(store: &Store) -> Result<Vec<Finding>> {
    let saved = store.flows()?;
    let finding = |flow| match super::flows::errors_of_saved(store, flow) {
        Err(error) => Some(Finding::fault("flows", error)),
        Ok(errors) => errors.first().map(|first| {
            let text = format!("a step of `{}` cannot run: {first}", flow.name);
            Finding::warning("flows", text, "mend it in the editor")
        }),
    };
    let mut findings: Vec<_> = saved.iter().filter_map(finding).collect();
    findings.extend(match saved.len() - findings.len() {
        _ if saved.is_empty() => Some(Finding::warning(
            "flows",
            "there is none to answer with",
            "run `tipring init`",
        )),
        0 => None,
        count => Some(Finding::ok("flows", format_args!("{count} can run"))),
    });
    Ok(findings)
}

fn permissions(folder: &Path) -> Finding {
    let (shown, owner) = (folder.display(), |path: &Path| {
        path.metadata().ok().map(|it| it.uid())
    });
    let files: Vec<PathBuf> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
        .collect();
    let is_open = |path: &&PathBuf| {
        path.metadata()
            .is_ok_and(|it| it.is_file() && it.mode() & 0o077 != 0)
    };
    if let Err(error) = access(folder, AccessFlags::R_OK | AccessFlags::W_OK) {
        Finding::fault(
            "permissions",
            format_args!("{shown} cannot be written ({error}); run this as its owner"),
        )
    } else if let Some(file) = files
        .iter()
        .find(|file| owner(file).is_some_and(|uid| Some(uid) != owner(folder)))
    {
        Finding::fault(
            "permissions",
            format_args!(
                "{} has another owner; run `chown -R --reference={shown} {shown}`",
                file.display()
            ),
        )
    } else if let Some(file) = files.iter().find(is_open) {
        Finding::warning(
            "permissions",
            format_args!("others may read {}", file.display()),
            "run `chmod go=` on it",
        )
    } else {
        Finding::ok("permissions", format_args!("{shown} is private"))
    }
}

fn clock(services: &Services) -> Finding {
    match services.trusted_now() {
        Some(now) => Finding::ok("clock", now.strftime("it is %a %Y-%m-%d %H:%M %Z")),
        None => Finding::warning(
            "clock",
            "the time is not known, so no caller is told that the office is closed",
            "give it with `tipring clock set`",
        ),
    }
}

/// A daemon's lines are its own to open, and it raises an alarm for one that fails.
async fn lines(data: &SiteData, services: &Services) -> Result<Vec<Finding>> {
    let (is_running, mut findings) = (
        data.ask_daemon(&ControlRequest::Alarms).await?.is_some(),
        Vec::new(),
    );
    for name in services.store.lines()? {
        let open = || {
            anyhow::Ok(
                Line::open(&name.parse()?, services.settings.line)
                    .map(|_| format!("{name} opens"))?,
            )
        };
        findings.push(match services.store.routed_flow(&name)? {
            None => Finding::fault(
                "lines",
                format_args!("no flow answers {name}; run `tipring route set`"),
            ),
            Some(flow) if is_running => Finding::ok(
                "lines",
                format_args!("{name} is the daemon's, with flow `{flow}`"),
            ),
            Some(_) => Finding::of("lines", tokio::task::block_in_place(open)),
        });
    }
    if findings.is_empty() {
        findings.push(Finding::warning(
            "lines",
            "there is none to answer",
            "find one with `tipring line probe`, and then `tipring line add`",
        ));
    }
    Ok(findings)
}
