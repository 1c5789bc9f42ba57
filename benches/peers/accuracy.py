"""Each learner's test result and size, with default settings."""

from ours import train
from tables import Tables

MODELS = ["auto", "boost", "deep-forest", "forest", "cart", "mlp", "ssae-lda", "logistic", "lda"]
MODELS += ["ndt", "node", "tbcnn", "svm", "knn"]
BUDGETED = ["auto --max-size=16KiB", "deep-forest --max-size=256KiB"]


def report(tables: Tables) -> None:
    print("test AUC (accuracy for letter), KiB and training seconds")
    print("| model |", " | ".join(tables), "|")
    for model in MODELS + BUDGETED:
        cells = []
        for table in tables.values():
            trained = train(table, model)
            quality = trained["test"]["accuracy" if table.name == "letter" else "auc"]
            cells.append(f"{quality:.4f}, {trained['bytes'] / 1024:.0f}, {trained['seconds']:.1f}")
        print(f"| {model} |", " | ".join(cells), "|", flush=True)
