//! `tipring flow list`.

use clap::Args;
use serde::Serialize;

use super::saved::outline;
use crate::CommandIo;
use tipring_language::fold;
use tipring_store::{SavedFlow, Store};

/// As many as a card has room to show.
const VERBS_SHOWN: usize = 24;

#[derive(Args)]
pub(crate) struct ListFlows {
    /// Only those whose names hold this, whatever its case and accents
    search: Option<String>,
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    page: u32,
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1000))]
    per_page: u32,
}

#[derive(Serialize)]
struct FlowSummary<'a> {
    #[serde(flatten)]
    saved: &'a SavedFlow,
    nodes: usize,
    links: usize,
    /// Of its first nodes.
    verbs: Vec<&'a str>,
    strict: bool,
    freeform: bool,
    /// The lines that it answers.
    routed: Vec<&'a str>,
    /// How many flows there are on all the pages.
    total: usize,
}

impl FlowSummary<'_> {
    fn line(&self) -> String {
        let FlowSummary {
            saved:
                SavedFlow {
                    name,
                    version,
                    saved_at,
                    ..
                },
            nodes,
            links,
            ..
        } = self;
        let badges = [
            (self.strict, "  strict"),
            (self.freeform, "  freeform"),
            (!self.routed.is_empty(), "  routed"),
        ];
        let badges: String = badges
            .iter()
            .filter(|(has, _)| *has)
            .map(|(_, badge)| *badge)
            .collect();
        format!("{name}  version {version}  {saved_at}  {nodes} nodes, {links} links{badges}")
    }
}

impl ListFlows {
    pub fn execute(self, store: &Store, console: &mut CommandIo) -> anyhow::Result<()> {
        let (search, mut flows, routes) = (
            fold(&self.search.unwrap_or_default()),
            store.flows()?,
            store.routes()?,
        );
        flows.retain(|flow| fold(&flow.name).contains(&search));
        let (page, mut pages) = (self.page as usize, flows.chunks(self.per_page as usize));
        for saved in pages.nth(page - 1).unwrap_or_default() {
            let (outline, _) = outline(store, saved)?;
            let routed = routes
                .iter()
                .filter(|route| route.flow.as_ref() == Some(&saved.name));
            let listed = FlowSummary {
                saved,
                nodes: outline.nodes.len(),
                links: outline.nodes.iter().map(|node| node.links.len()).sum(),
                verbs: outline
                    .nodes
                    .iter()
                    .take(VERBS_SHOWN)
                    .map(|node| &*node.verb)
                    .collect(),
                strict: outline.strict,
                freeform: outline.freeform,
                routed: routed.map(|route| &*route.line).collect(),
                total: flows.len(),
            };
            console.item(&listed, FlowSummary::line)?;
        }
        if pages.next().is_some() && !console.is_json {
            console.line(format_args!(
                "there are {}; `--page {}` has more",
                flows.len(),
                page + 1
            ))?;
        }
        Ok(())
    }
}
