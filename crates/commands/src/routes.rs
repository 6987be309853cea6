//! `tipring route`: which flow answers each line or dialled number. Changes are staged, and applied together.

use tipring_daemon::DIALLED;
use tipring_line::LineSpec;
use tipring_site::{listed_spelling, pasted_number};
use tipring_store::{ANY_LINE, Route, Store};

use crate::prelude::*;

#[derive(Subcommand)]
pub(crate) enum RouteCommand {
    /// Show which flow answers each line, and what is staged
    List,
    /// Stage a route. Calls follow the old one until `route apply`
    Set {
        flow: String,
        /// A line, or dialled:NUMBER in any spelling. By default, each line that has no route of its own
        #[arg(long, default_value = ANY_LINE, value_name = "KIND:TARGET")]
        line: String,
    },
    /// Stage the removal of a line's or a dialled number's own route
    Unset { line: String },
    /// Put the staged routes into effect
    Apply,
    /// Forget the staged routes
    Discard,
}

/// The line as routes name it. A number that has a route already keeps that route's spelling.
pub(super) fn canonical_line(store: &Store, line: &str) -> Result<String> {
    let Some(number) = line.strip_prefix(DIALLED) else {
        return Ok(match line {
            ANY_LINE => line.to_owned(),
            _ => line.parse::<LineSpec>()?.to_string(),
        });
    };
    let routes = store.routes()?;
    let numbers = routes
        .iter()
        .filter_map(|route| route.line.strip_prefix(DIALLED));
    let keys = pasted_number(number)
        .ok()
        .filter(|keys| !keys.contains(','));
    let found = listed_spelling(numbers, number, store.country()?).or(keys.as_deref());
    let number =
        found.with_context(|| format!("`{number}` is not a phone number or an extension"))?;
    Ok(format!("{DIALLED}{number}"))
}

#[derive(Serialize, JsonSchema)]
struct AppliedRoutes {
    applied: usize,
}

#[derive(Serialize, JsonSchema)]
struct DiscardedRoutes {
    discarded: usize,
}

handlers!(RouteCommand, |data, out| {
    Admin: List -> Route => list(&data.store()?, out)?,
    Admin: Set { flow, line } => stage(&line, Some(&flow), data, out).await?,
    Admin: Unset { line } => {
        ensure!(line != ANY_LINE, "some flow must answer the lines that have no route; set another");
        stage(&line, None, data, out).await?
    },
    Admin: Apply -> AppliedRoutes => {
        let applied = data.change(|store| Ok(store.apply_routes()?)).await?;
        out.item(&AppliedRoutes { applied }, |_| format!("routes applied: {applied}"))?
    },
    Admin: Discard -> DiscardedRoutes => {
        let discarded = data.change(|store| Ok(store.discard_staged_routes()?)).await?;
        out.item(&DiscardedRoutes { discarded }, |_| format!("routes discarded: {discarded}"))?
    },
});

async fn stage(line: &str, flow: Option<&str>, data: &SiteData, out: &mut CommandIo) -> Result<()> {
    data.change(|store| Ok(store.stage_route(&canonical_line(store, line)?, flow)?))
        .await?;
    Ok(out.line("staged; `tipring route apply` puts it into effect")?)
}

/// A line that has no route is listed too.
fn list(store: &Store, out: &mut Output<Route>) -> Result<()> {
    let mut routes = store.routes()?;
    for line in store.lines()? {
        if routes.iter().all(|route| route.line != line) {
            routes.push(Route {
                line,
                flow: None,
                staged_flow: None,
            });
        }
    }
    routes.sort_by(|a, b| a.line.cmp(&b.line));
    Ok(out.list(&routes, |route| {
        let staged = match route.staged_flow.as_deref() {
            None => String::new(),
            Some("") => "  (staged: no route)".to_owned(),
            Some(flow) => format!("  (staged: {flow})"),
        };
        let flow = route.flow.as_deref().unwrap_or("-");
        format!("{}  {flow}{staged}", route.line)
    })?)
}
