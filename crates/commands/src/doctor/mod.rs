//! `tipring doctor`: checks the whole box, and says how to mend each fault.

mod self_call;
mod staff;
mod support;

use std::fmt::Display;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use tipring_daemon::ControlRequest;
use tipring_engines::{Engine, Engines, Shortfall};
use tipring_line::Line;
use tipring_models::{ModelCache, ModelChoice};
use tipring_runner::Services;
use tipring_store::Store;

use crate::prelude::*;
use crate::{alarms, flows};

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

/// Prints each finding as it is made, since some checks are slow.
struct Report<'a> {
    out: &'a mut Output<Finding>,
    findings: Vec<Finding>,
}

impl Report<'_> {
    fn add(&mut self, check: &'static str, level: FindingLevel, text: String) -> Result<()> {
        let finding = Finding { check, level, text };
        let label = format!("{} {check}", ["ok", "WARN", "FAULT"][level as usize]);
        let line = format!("{label:<17}  {}", finding.text);
        self.out.item(&finding, |_| line)?;
        self.findings.push(finding);
        Ok(self.out.flush()?)
    }

    fn ok(&mut self, check: &'static str, text: impl Display) -> Result<()> {
        self.add(check, FindingLevel::Ok, text.to_string())
    }

    fn warning(&mut self, check: &'static str, text: impl Display, remedy: &str) -> Result<()> {
        self.add(check, FindingLevel::Warning, format!("{text}; {remedy}"))
    }

    fn fault(&mut self, check: &'static str, text: impl Display) -> Result<()> {
        self.add(check, FindingLevel::Fault, format!("{text:#}"))
    }

    /// tipring's errors name their own remedies.
    fn result(
        &mut self,
        check: &'static str,
        result: Result<impl Display, impl Display>,
    ) -> Result<()> {
        match result {
            Ok(text) => self.ok(check, text),
            Err(error) => self.fault(check, error),
        }
    }

    fn has_no_fault(&self, counts: impl Fn(&str) -> bool) -> bool {
        let is_fault = |it: &Finding| it.level == FindingLevel::Fault && counts(it.check);
        !self.findings.iter().any(is_fault)
    }
}

impl Doctor {
    pub async fn execute(self, data: &SiteData, out: &mut Output<Finding>) -> Result<()> {
        let (folder, findings) = (data.folder()?, Vec::new());
        let report = &mut Report { out, findings };
        let stored = data.store().and_then(|it| Ok(it.verify().map(|()| it)?));
        report.result("databases", stored.as_ref().map(|_| "both are sound"))?;
        let store = stored.unwrap_or_else(|_| Store::empty());
        // Workers of its own, so that a daemon is not left holding models that it does not need.
        let services = Services::new(store.clone())?;
        check_processor(report)?;
        for engine in [
            Engine::Hearing,
            Engine::Voice,
            Engine::Embedder,
            Engine::Llm,
        ] {
            let warmed = services.engines.warm(engine).await;
            report.result("models", warmed.map(|()| format!("the {engine} runs")))?;
        }
        check_hearing(&services.engines, report).await?;
        check_flows(&store, report)?;
        if folder.is_dir() {
            let free = tipring_daemon::check_disk(&folder);
            report.result("disk", free.map(|bytes| format!("{} MB free", bytes >> 20)))?;
            check_permissions(&folder, report)?;
        }
        check_clock(&services, report)?;
        check_lines(data, &services, report).await?;
        if !self.installation {
            staff::check(&services, report).await?;
        }
        for alarm in alarms::active(data).await? {
            let clear = format!("run `tipring alarms clear '{}'`", alarm.key);
            let text = format!("{}. If the alarm then stays, {clear}", alarm.text);
            report.fault("alarms", text)?;
        }
        drop(services);
        if !self.quick && report.has_no_fault(|check| check == "models") {
            self_call::check(&store, report).await?;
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

/// Says which recogniser hears sentences, and whether the box suits it.
async fn check_hearing(engines: &Engines, report: &mut Report<'_>) -> Result<()> {
    const CHECK: &str = "hearing";
    // The intent model's own fault has been reported.
    let Ok(measured) = engines.measure_box().await else {
        return Ok(());
    };
    let shortfall = engines.large_hearing_shortfall(engines.language());
    // It is not loaded here: a small box has no room for a copy beside the daemon's.
    let cache = ModelCache::locate()?;
    let file = cache.paths(&ModelChoice::default()).parakeet;
    let is_intact = tokio::task::spawn_blocking(move || cache.is_intact(&file));
    if shortfall.is_none() && is_intact.await? != Some(true) {
        let text = "the small recogniser is used, since the large one is missing or damaged";
        return report.warning(CHECK, text, "run `tipring models pull --hearing large`");
    }
    match (shortfall, measured) {
        (None, Ok(why)) => report.ok(CHECK, format!("the large recogniser is used: {why}")),
        (None, Err(why)) => report.warning(
            CHECK,
            why,
            "run `tipring settings set models.hearing small`, and `tipring restart`",
        ),
        (Some(Shortfall::NotPulled), Ok(why)) => report.warning(
            CHECK,
            format!("the large recogniser would hear better, and {why}"),
            "run `tipring models pull`, and `tipring restart`",
        ),
        (Some(Shortfall::NotPulled), Err(why)) | (Some(why), _) => {
            report.ok(CHECK, format!("the small recogniser is used: {why}"))
        }
    }
}

fn check_processor(report: &mut Report) -> Result<()> {
    for (program, used) in tipring_engines::worker_builds() {
        let name = program.file_name().unwrap_or_default().display();
        let text = match &used {
            Ok(used) if used.is_empty() => format!("{name} uses no vector instructions"),
            Ok(used) => format!("{name} uses {used}"),
            Err(error) => format!(
                "{name} does not run ({error}); install the package, or build it on this box"
            ),
        };
        match (used, tipring_engines::fast_build()) {
            (Err(_), _) => report.fault("processor", text)?,
            (Ok(used), Some(best)) if !used.to_lowercase().contains(best) => {
                let remedy = "install the package, or build from a clone";
                let text = format!("{text}, though this CPU has {best}");
                report.warning("processor", text, remedy)?
            }
            _ => report.ok("processor", text)?,
        }
    }
    Ok(())
}

fn check_flows(store: &Store, report: &mut Report) -> Result<()> {
    let (saved, mut sound) = (store.flows()?, 0);
    for flow in &saved {
        match flows::errors_of_saved(store, flow).as_deref() {
            Err(error) => report.fault("flows", error)?,
            Ok([first, ..]) => {
                let text = format!("a step of `{}` cannot run: {first}", flow.name);
                report.warning("flows", text, "mend it in the editor")?
            }
            Ok([]) => sound += 1,
        }
    }
    if saved.is_empty() {
        let remedy = "run `tipring init`";
        report.warning("flows", "there is none to answer with", remedy)?;
    } else if sound > 0 {
        report.ok("flows", format_args!("{sound} can run"))?;
    }
    Ok(())
}

fn check_permissions(folder: &Path, report: &mut Report) -> Result<()> {
    const CHECK: &str = "permissions";
    let shown = folder.display();
    if let Err(error) = access(folder, AccessFlags::R_OK | AccessFlags::W_OK) {
        let text = format!("{shown} cannot be written ({error}); run this as its owner");
        return report.fault(CHECK, text);
    }
    let (owner, files) = (folder.metadata()?.uid(), folder.read_dir()?.flatten());
    let files =
        Vec::from_iter(files.filter_map(|it| Some((it.path(), it.path().metadata().ok()?))));
    let is_open = |it: &Metadata| it.is_file() && it.mode() & 0o077 != 0;
    if let Some((file, _)) = files.iter().find(|(_, it)| it.uid() != owner) {
        let remedy = format!("run `chown -R --reference={shown} {shown}`");
        let text = format!("{} has another owner; {remedy}", file.display());
        report.fault(CHECK, text)
    } else if let Some((file, _)) = files.iter().find(|(_, it)| is_open(it)) {
        let text = format!("others may read {}", file.display());
        report.warning(CHECK, text, "run `chmod go=` on it")
    } else {
        report.ok(CHECK, format_args!("{shown} is private"))
    }
}

fn check_clock(services: &Services, report: &mut Report) -> Result<()> {
    let unknown = "the time is not known, so no caller is told that the office is closed";
    match services.trusted_now() {
        Some(now) => report.ok("clock", now.strftime("it is %a %Y-%m-%d %H:%M %Z")),
        None => report.warning("clock", unknown, "give it with `tipring clock set`"),
    }
}

/// A running daemon's lines are not opened here: it raises an alarm for one that fails.
async fn check_lines(data: &SiteData, services: &Services, report: &mut Report<'_>) -> Result<()> {
    let is_running = data.ask_daemon(&ControlRequest::Alarms).await?.is_some();
    let names = services.store.lines()?;
    for name in &names {
        let open = || {
            Line::open(&name.parse()?, services.settings.line)?;
            Ok(format!("{name} opens"))
        };
        let result = match services.store.routed_flow(name)? {
            None => Err(anyhow!("no flow answers {name}; run `tipring route set`")),
            Some(flow) if is_running => Ok(format!("{name} is the daemon's, with flow `{flow}`")),
            Some(_) => tokio::task::block_in_place(open),
        };
        report.result("lines", result)?;
    }
    if names.is_empty() {
        let remedy = "find one with `tipring line probe`, and then `tipring line add`";
        report.warning("lines", "there is none to answer", remedy)?;
    }
    Ok(())
}
