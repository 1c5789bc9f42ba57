//! The manual against the product: its commands run, its options exist, and its links lead somewhere.

use crate::sandbox::letters::letters;
use crate::sandbox::tables::{loans, taiwan};
use crate::sandbox::{Sandbox, repository};
use std::path::PathBuf;

fn pages() -> Vec<(PathBuf, String)> {
    let docs =
        std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([repository().join("README.md")]);
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The lines of a page's blocks in `language`, with continued lines joined.
fn block_lines(page: &str, language: &str) -> Vec<String> {
    let blocks = page
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    blocks
        .flat_map(|block| {
            block
                .replace("\\\n", " ")
                .lines()
                .map(|line| line.trim().to_owned())
                .collect::<Vec<_>>()
        })
        .collect()
}

/// Small stand-ins for the files that the pages name.
fn desk() -> Sandbox {
    let sandbox = Sandbox::with("taiwan.csv", taiwan(600));
    sandbox.write("loans.csv", loans(300));
    sandbox.write("distress.csv", loans(300).replace("home", "Bankruptcies"));
    sandbox.write("letters.csv", letters(120, 0..3));
    for (folder, topics) in [("letters", 0..3), ("inbox", 0..3), ("more-letters", 3..4)] {
        sandbox.write_pages(folder, 90, topics);
    }
    sandbox.ok("cp \"$REPO\"/fixtures/foreign/* .");
    sandbox
}

#[test]
fn every_command_in_the_manual_runs() {
    let mut count = 0;
    for (path, page) in pages() {
        let sandbox = desk();
        for command in block_lines(&page, "sh").iter().filter(|line| line.starts_with("scorelet "))
        {
            // One trial checks a study's options as well as a hundred do.
            let output = sandbox.run(&command.replace("--tune 100", "--tune 1 --folds 2"));
            assert!(
                output.status.success(),
                "{}: {command}\n{}",
                path.display(),
                String::from_utf8_lossy(&output.stderr)
            );
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn the_manual_and_the_help_name_the_same_options() {
    let options = |text: &str| -> std::collections::BTreeSet<String> {
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
        words
            .filter(|word| {
                word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic))
            })
            .map(str::to_owned)
            .collect()
    };
    let help = options(&Sandbox::new().ok("for command in $(scorelet completions fish | sed -n 's/.*needs_command.* -a \"\\([a-z]*\\)\".*/\\1/p'); do scorelet help $command; done"));
    let manual = options(&pages().into_iter().map(|page| page.1).collect::<String>());
    let missing: Vec<_> = help
        .difference(&manual)
        .filter(|option| !["--help", "--output"].contains(&option.as_str()))
        .collect();
    assert!(help.len() > 40 && missing.is_empty(), "{missing:?}");
    let synopsis = options(
        &block_lines(
            &std::fs::read_to_string(repository().join("docs/command-line.md")).unwrap(),
            "text",
        )
        .join(" "),
    );
    assert!(synopsis.is_subset(&help), "{:?}", synopsis.difference(&help));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (path, page) in pages() {
        for link in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.starts_with("http"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                path.display()
            );
        }
    }
}
