//! A note on how an imported file was read, as `tables import`, `directory import` and `init` print it.

use std::fmt;

use tipring_documents::table::ImportNote;

use crate::prelude::*;

#[derive(Serialize, JsonSchema)]
pub(crate) struct FileNote {
    #[serde(flatten)]
    parts: ImportNote,
    /// The kind and the text together, as a shell shows them.
    note: String,
}

impl From<&ImportNote> for FileNote {
    fn from(note: &ImportNote) -> FileNote {
        FileNote {
            parts: note.clone(),
            note: note.to_string(),
        }
    }
}

impl fmt::Display for FileNote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.note)
    }
}
