"""Fits the reader's weights to `tuning.jsonl`. It never opens `held-out.jsonl`."""

import json
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from turnproof_ref.kernel.corrections import features
from turnproof_ref.kernel.corrections.utterance import Utterance

FEWEST_CASES = 4
SMALLEST_WEIGHT = 0.05


def main():
    lines = Path(__file__).with_name("tuning.jsonl").read_bytes().splitlines()
    cases = [json.loads(line) for line in lines]
    found = [features.features_of(Utterance(case["intent"], case["utterance"])) for case in cases]
    counts = Counter(feature for each in found for feature in each)
    table = DictVectorizer()
    rows = table.fit_transform({f: 1 for f in each if counts[f] >= FEWEST_CASES} for each in found)
    model = LogisticRegression(max_iter=2000).fit(rows, [case["operation"] for case in cases])

    weights = dict(zip(table.feature_names_, model.coef_.T, strict=True))
    weights["always"] = weights["always"] + model.intercept_
    kept = [
        [feature, *(str(round(weight * 100)) for weight in row)]
        for feature, row in weights.items()
        if abs(row).max() >= SMALLEST_WEIGHT
    ]
    text = "".join("\t".join(row) + "\n" for row in [["feature", *model.classes_], *kept])
    Path(features.__file__).with_name("weights.tsv").write_bytes(text.encode())
    print(f"{len(kept)} features from {len(cases)} cases")


if __name__ == "__main__":
    main()
