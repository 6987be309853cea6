//! Knowledge and extraction, with the real embedder and SQLite.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tipring_engines::JobOptions;
use tipring_flow::{Knowledge, yaml};
use tipring_language::knowledge::{KnowledgeSearch, Passage};
use tipring_language::{Expect, Slot, Transcript};
use tipring_runner::Services;
use tipring_store::Store;

const TICKET: JobOptions = JobOptions::BACKGROUND;

fn passages(site: &str) -> Vec<Passage> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("evaluation/knowledge")
        .join(site);
    let source = fs::read_to_string(folder.join("knowledge.yaml")).unwrap();
    let knowledge: Vec<Knowledge> = yaml::from_str(&source).unwrap();
    tipring_documents::read(&knowledge, &folder).unwrap()
}

/// The best answer, or nothing.
async fn ask(services: &Services, flows: &[&str], question: &str) -> String {
    let flows: Vec<String> = flows.iter().map(|flow| (*flow).to_owned()).collect();
    services
        .search_knowledge(TICKET, &flows, &KnowledgeSearch::new(question))
        .await
        .unwrap()
        .passages
        .concat()
}

fn tipring(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
    command
        .current_dir(folder)
        .args(["--data", "site"])
        .args(arguments)
        .output()
        .unwrap()
}

#[tokio::test]
async fn questions_get_stored_words_or_nothing() {
    let services = Services::new(Store::empty()).unwrap();
    for site in ["vet", "garage"] {
        services
            .store
            .save_knowledge(site, &passages(site))
            .unwrap();
    }
    // Nothing has been embedded yet.
    assert_eq!(
        ask(&services, &["vet"], "how much is a nail trim").await,
        "Nail trim: price $15."
    );
    services.embed_knowledge().await.unwrap();
    for (question, answer) in [
        ("I was wondering what time you shut", "8 am to 6 pm"),
        ("What's the address?", "48 Mill Road"),
        ("You're open on Sunday, right?", "closed on Sundays"),
        (
            "Are you closed on Saturday?",
            "We are open on Saturday, from 9 until noon.",
        ),
        (
            "Is there a charge if I cancel?",
            "notice to cancel. Otherwise we charge",
        ),
    ] {
        let said = ask(&services, &["vet"], question).await;
        assert!(said.contains(answer), "{question}: {said}");
    }
    for question in [
        "Do you do grooming?",
        "How much is an X-ray?",
        "Who won the game?",
        "How much for an oil change?",
        "",
        "\" OR NEAR(zebra* ^ words:\0",
    ] {
        assert_eq!(ask(&services, &["vet"], question).await, "", "{question}");
    }
    assert!(
        ask(
            &services,
            &["vet", "garage", "none"],
            "How much for an oil change?"
        )
        .await
        .contains("$49")
    );
    let both = services
        .search_knowledge(
            TICKET,
            &["vet".to_owned()],
            &KnowledgeSearch {
                count: 2,
                ..KnowledgeSearch::new("How much is neutering?")
            },
        )
        .await
        .unwrap()
        .passages
        .concat();
    assert!(both.contains("$120") && both.contains("$260"), "{both}");
}

#[tokio::test]
async fn an_answer_about_something_else_is_withheld_or_names_its_subject() {
    let services = Services::new(Store::empty()).unwrap();
    for site in ["vet", "dental"] {
        services
            .store
            .save_knowledge(site, &passages(site))
            .unwrap();
    }
    services.embed_knowledge().await.unwrap();
    for (site, question, subject) in [
        ("dental", "Do you see dogs?", "children"),
        ("dental", "Is the second consultation free?", "first"),
        ("dental", "How much is a child's filling?", "adult"),
        ("vet", "How much to neuter a rabbit?", "neutering"),
    ] {
        let flows = [site.to_owned()];
        let found = services
            .search_knowledge(TICKET, &flows, &KnowledgeSearch::new(question))
            .await
            .unwrap();
        let named = found.passages.iter().all(|said| said.contains(subject));
        assert!(
            named && (found.missed || found.doubtful),
            "{question}: {found:?}"
        );
    }
}

#[tokio::test]
async fn saved_knowledge_needs_no_file_and_a_bad_save_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, notes) = (folder.path(), folder.path().join("flows/notes.md"));
    fs::create_dir(folder.join("flows")).unwrap();
    let flow = "knowledge:\n  - file: notes.md\n  - text: We repair clocks.\nnodes:\n  hello: { say: Hello }\n";
    fs::write(folder.join("flows/shop.yaml"), flow).unwrap();
    let run = |verb| tipring(folder, &["flow", verb, "flows/shop.yaml"]);
    fs::write(&notes, "Delivery costs $5.").unwrap();
    assert!(run("save").status.success());
    fs::remove_file(&notes).unwrap();
    fs::write(
        folder.join("flows/shop.yaml"),
        flow.replace("notes.md", "lost.md"),
    )
    .unwrap();
    for verb in ["check", "save"] {
        let ran = run(verb);
        assert_eq!(ran.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&ran.stderr).contains("lost.md"));
    }
    fs::write(folder.join("flows/shop.yaml"), flow).unwrap();

    let services = Services::new(Store::open(&folder.join("site")).unwrap()).unwrap();
    services.embed_knowledge().await.unwrap();
    assert_eq!(
        ask(&services, &["shop"], "How much is delivery?").await,
        "Delivery costs $5."
    );

    fs::write(&notes, "Delivery costs $7.").unwrap();
    assert!(run("save").status.success());
    let pending = |embedder: &str| {
        services
            .store
            .passages_to_embed(None, Default::default(), embedder, 9)
            .unwrap()
            .len()
    };
    assert_eq!(
        (
            pending(&services.engines.embedder()),
            pending("another model")
        ),
        (1, 2)
    );
    assert_eq!(
        ask(&services, &["shop"], "How much is delivery?").await,
        "Delivery costs $7."
    );
}

#[tokio::test]
async fn a_choice_is_made_by_meaning_or_left_empty() {
    let services = Services::new(Store::empty()).unwrap();
    let field = Slot {
        name: "department".to_owned(),
        description: String::new(),
        expect: Expect {
            choices: ["billing", "plumbing", "jobs"].map(str::to_owned).to_vec(),
            ..Expect::default()
        },
    };
    for (said, expected) in [
        ("not billing, plumbing", Some("plumbing")),
        (
            "I have a question about my invoice and payment",
            Some("billing"),
        ),
        ("Who won the game last night?", None),
    ] {
        let call = Transcript {
            turns: vec![("How can I help?".to_owned(), said.to_owned())],
        };
        let values = services
            .extract(TICKET, std::slice::from_ref(&field), &call)
            .await
            .unwrap();
        assert_eq!(values[0].as_deref(), expected, "{said}");
    }
}
