//! `tipring flow list`: a page of the saved flows, each with its size and its routes.

use tipring_language::fold;
use tipring_store::{SavedFlow, Store};

use super::revision::outline;
use crate::prelude::*;

/// As many as a card on the Flows page has room to show.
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

#[derive(Serialize, JsonSchema)]
pub(super) struct FlowSummary {
    #[serde(flatten)]
    saved: SavedFlow,
    nodes: usize,
    links: usize,
    /// Of its first nodes.
    verbs: Vec<String>,
    strict: bool,
    freeform: bool,
    /// The lines that it answers.
    routed: Vec<String>,
    /// How many flows there are on all the pages.
    total: usize,
}

impl FlowSummary {
    fn line(&self) -> String {
        let (saved, nodes, links) = (&self.saved, self.nodes, self.links);
        let (name, version, saved_at) = (&saved.name, saved.version, &saved.saved_at);
        let badges = [
            self.strict.then_some("  strict"),
            self.freeform.then_some("  freeform"),
            (!self.routed.is_empty()).then_some("  routed"),
        ];
        let badges = String::from_iter(badges.into_iter().flatten());
        format!("{name}  version {version}  {saved_at}  {nodes} nodes, {links} links{badges}")
    }
}

impl ListFlows {
    pub(super) fn execute(self, store: &Store, out: &mut Output<FlowSummary>) -> Result<()> {
        let search = fold(&self.search.unwrap_or_default());
        let (mut flows, routes) = (store.flows()?, store.routes()?);
        flows.retain(|flow| fold(&flow.name).contains(&search));
        let (page, total) = (self.page as usize, flows.len());
        let mut pages = flows.chunks(self.per_page as usize);
        for saved in pages.nth(page - 1).unwrap_or_default() {
            let (outline, _) = outline(store, saved)?;
            let verbs = outline.nodes.iter().map(|node| node.verb.clone());
            let routed = routes
                .iter()
                .filter(|route| route.flow.as_ref() == Some(&saved.name));
            let summary = FlowSummary {
                saved: saved.clone(),
                nodes: outline.nodes.len(),
                links: outline.nodes.iter().map(|node| node.links.len()).sum(),
                verbs: verbs.take(VERBS_SHOWN).collect(),
                strict: outline.strict,
                freeform: outline.freeform,
                routed: routed.map(|route| route.line.clone()).collect(),
                total,
            };
            out.item(&summary, FlowSummary::line)?;
        }
        if pages.next().is_some() && !out.is_json {
            out.line(format!("there are {total}; `--page {}` has more", page + 1))?;
        }
        Ok(())
    }
}
