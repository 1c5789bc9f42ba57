//! Synthetic letters to a bank, drawn from a few word lists.

use super::Sandbox;
use super::tables::{Dice, table};
use scorelet_runtime::Model;
use scorelet_runtime::text::Known;
use scorelet_trainer::{Dataset, Learner, Options, Source, TableOptions, train_documents};

const COMMON: &str =
    "the a of to and my your bank please thank you account today about is was for in with branch";
pub const TOPICS: [(&str, &str); 4] = [
    (
        "cards",
        "card cards blocked blocking pin contactless stolen wallet terminal swallowed chip expiry",
    ),
    (
        "mortgages",
        "mortgage mortgages house valuation repayment repaying fixed deeds surveyor equity lender roof",
    ),
    (
        "savings",
        "savings saving interest deposit deposits bond maturity yield pension retirement annuity nest",
    ),
    (
        "жалобы",
        "жалоба комиссия очередь грубость возврат претензия café déçu réclamation 投诉 服务 ожидание",
    ),
];

/// About forty words: common ones, a topic's own, and a few of other topics.
pub fn letter(topic: usize, dice: &mut Dice) -> String {
    let word = |_| {
        let list = match dice.below(20) {
            ..12 => COMMON,
            12 => TOPICS[dice.below(TOPICS.len())].1,
            _ => TOPICS[topic].1,
        };
        list.split(' ').nth(dice.below(list.split(' ').count())).unwrap()
    };
    (0..40).map(word).collect::<Vec<_>>().join(" ") + "."
}

/// A table of `topic` and `body`.
pub fn letters(count: usize, topics: std::ops::Range<usize>) -> String {
    table("topic,body", count, |row, dice| {
        let topic = topics.start + row % topics.len();
        format!("{},{}", TOPICS[topic].0, letter(topic, dice))
    })
}

impl Sandbox {
    /// Writes the same letters as `letters` gives, as web pages in a subfolder per topic.
    pub fn write_pages(&self, folder: &str, count: usize, topics: std::ops::Range<usize>) {
        for (number, (topic, body)) in letters(count, topics)
            .lines()
            .skip(1)
            .filter_map(|line| line.split_once(','))
            .enumerate()
        {
            std::fs::create_dir_all(self.path(&format!("{folder}/{topic}"))).unwrap();
            let page = format!(
                "Content-Type: text/html\n\n<title>About {topic}</title><script>mortgage house deeds</script><p>{body}"
            );
            self.write(&format!("{folder}/{topic}/{number:03}.html"), page);
        }
    }
}

pub fn text_model(learner: &str, topics: usize) -> Vec<u8> {
    let source = Source::memory("letters.csv", letters(200, 0..topics));
    let Dataset::Documents(documents) =
        Dataset::read(&source, &TableOptions::new("topic"), None).unwrap()
    else {
        panic!("letters are documents")
    };
    train_documents(
        &documents,
        &Options { learner: Learner::named(learner).unwrap(), ..Options::default() },
        None,
        None,
    )
    .unwrap()
    .file
}

/// Text in several scripts and cases, with long words and bytes that are not UTF-8.
pub fn awkward_text() -> Vec<u8> {
    let mut dice = Dice(5);
    let mut text = Vec::new();
    let odd: [&[u8]; 8] = [
        b"\xff",
        b"\xe2\x82",
        b"\x80card",
        b"\r\n",
        b"A1,2",
        &[b'x'; 17],
        &[b'y'; 70],
        "—😀e\u{301}".as_bytes(),
    ];
    for number in 0..12 {
        for word in letter(number % 4, &mut dice).split(' ') {
            text.extend(if dice.below(5) == 0 { word.to_uppercase() } else { word.into() }.bytes());
            text.extend(*odd.get(dice.below(40)).unwrap_or(&&b" "[..]));
        }
    }
    text
}

/// The first 30 bytes are the title. Both parts are fed `chunk` bytes at a time.
pub fn classify(
    model: &Model,
    workspace: &mut [u8],
    text: &[u8],
    chunk: usize,
) -> (Vec<f32>, Known) {
    let mut document = model.document(workspace).unwrap();
    let mut probabilities = vec![0.0; model.class_count()];
    let (title, body) = text.split_at(text.len().min(30));
    title.chunks(chunk).for_each(|chunk| document.feed_title(chunk));
    body.chunks(chunk).for_each(|chunk| document.feed(chunk));
    let known = document.finish(&mut probabilities).unwrap();
    (probabilities, known)
}
