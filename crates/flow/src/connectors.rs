//! Loads the built-in connectors: ready-made named requests for services such as cal.com.

use std::sync::LazyLock;

use indexmap::IndexMap;

use super::verbs::Definition;
use super::yaml;

const FILES: [(&str, &str); 2] = [
    ("cal.com", include_str!("../../../connectors/cal.com.yaml")),
    ("hubspot", include_str!("../../../connectors/hubspot.yaml")),
];

/// By names such as `cal.com/book`. Each uses the connection that is named after its service.
pub(super) static CONNECTORS: LazyLock<IndexMap<String, Definition>> = LazyLock::new(|| {
    let mut all = IndexMap::new();
    for (service, file) in FILES {
        let actions: IndexMap<String, Definition> =
            yaml::from_str(file).expect("the tests read every connector");
        for (action, mut definition) in actions {
            definition.request.via = Some(service.to_owned());
            all.insert(format!("{service}/{action}"), definition);
        }
    }
    all
});
