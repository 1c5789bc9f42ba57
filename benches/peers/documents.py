"""Models of documents against fastText, on bbc and webkb."""

import html
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fasttext
import pandas as pd
from ours import scorelet
from tables import WORK, Tables
from timing import clock, compare

MODEL = WORK / "documents.slm"
# The settings at which fastText reaches its usual accuracy on both sets.
PEER = {"epoch": 25, "lr": 1.0, "dim": 16, "verbose": 0}


@dataclass
class Collection:
    name: str
    train: Path
    test: Path

    def fit(self, *options: str) -> Any:
        data: list[str | Path] = [self.train, "--test", self.test, "--target", "topic"]
        return scorelet("train", *data, "-o", MODEL, *options)


def collections(tables: Tables) -> list[Collection]:
    folder, found = tables["taiwan"].train.parents[1], []
    if (folder / "bbc").is_dir():
        found.append(Collection("bbc", folder / "bbc/train.csv", folder / "bbc/test.csv"))
    if (folder / "webkb").is_dir():
        with tarfile.open(folder / "webkb/pages.tar.xz") as pages:
            pages.extractall(WORK / "webkb", filter="data")
        found.append(Collection("webkb", WORK / "webkb/train", WORK / "webkb/test"))
    return found


def tokenised(data: Path, name: str) -> tuple[str, list[str]]:
    """A file for fastText, and its texts. fastText is not timed on any of this."""
    if data.is_dir():
        raw = [(path.parent.name, path.read_text("latin-1")) for path in sorted(data.glob("*/*"))]
        pairs = [(label, re.sub("<[^>]*>", " ", page.split("\n\n", 1)[-1])) for label, page in raw]
    else:
        pairs = list(pd.read_csv(data)[["topic", "text"]].itertuples(index=False))
    texts = [" ".join(re.findall(r"\w+", html.unescape(text).lower())) for _, text in pairs]
    lines = pd.Series([f"__label__{p[0]} {text}" for p, text in zip(pairs, texts, strict=True)])
    (WORK / name).write_text("\n".join(lines.sample(frac=1, random_state=0)) + "\n")
    return str(WORK / name), texts


def against_fasttext(collection: Collection) -> None:
    train, _ = tokenised(collection.train, "train.txt")
    test, texts = tokenised(collection.test, "test.txt")
    peer = fasttext.train_supervised(train, thread=2, **PEER)
    peer.save_model(str(WORK / "fasttext.bin"))
    size = (WORK / "fasttext.bin").stat().st_size
    print(f"{collection.name}: fastText {peer.test(test)[1]:.4f}, {size / 1024:.0f} KiB")
    for model in ["mlp", "logistic", "svm", "auto"]:
        ours = collection.fit("--model", model)
        figures = f"{ours['test']['accuracy']:.4f}, {ours['bytes'] / 1024:.0f} KiB"
        print(f"  {model:9}{figures}, workspace {ours['workspace_bytes']}, {ours['seconds']:.2f} s")

    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    timers = {
        "scorelet": lambda: 1e12 / scorelet("bench", MODEL, collection.test)["bytes_per_second"],
        "fastText, a list": clock(lambda: peer.predict(texts), 1e6 / megabytes),
        "fastText, a file": clock(lambda: peer.test(test), 1e6 / megabytes),
    }
    compare("microseconds per MB of text, one thread", timers, 7)

    def mlp(*options: str) -> Any:
        data: list[str | Path] = [collection.train, "--target", "topic", "--holdout", "0"]
        command = ["train", *data, "--model", "mlp", "-o", MODEL, *options]
        return clock(lambda: scorelet(*command), 1e3)

    timers = {
        "scorelet, one mlp": mlp("--set", "stop-words=20"),
        "scorelet, and its stop list": mlp(),
        "fastText": clock(lambda: fasttext.train_supervised(train, thread=2, **PEER), 1e3),
    }
    compare("training from files, ms", timers, 5)


def one_topic_later(collection: Collection) -> None:
    """Each topic in turn is added to a model of the others, from its own documents alone."""
    train, test = pd.read_csv(collection.train), pd.read_csv(collection.test)
    old, new, before = WORK / "old.csv", WORK / "new.csv", WORK / "before.csv"
    for topic in sorted(set(train.topic)):
        train[train.topic != topic].to_csv(old, index=False)
        train[train.topic == topic].to_csv(new, index=False)
        test[test.topic != topic].to_csv(before, index=False)
        first = Collection(topic, old, before).fit()["test"]["accuracy"]
        later = WORK / "later.slm"
        both = scorelet("train", new, "--from", MODEL, "--test", collection.test, "-o", later)
        recall = next(c["sensitivity"] for c in both["test"]["classes"] if c["label"] == topic)
        lost = 100 * (first - scorelet("eval", later, before)["accuracy"])
        print(f"  adding {topic:14} the others lose {lost:.1f} points; its recall is {recall:.3f}")


def race(tables: Tables) -> None:
    for collection in collections(tables):
        against_fasttext(collection)
        if collection.train.is_file():
            one_topic_later(collection)
