"""Top-10 retrieval through `cbr.Retriever`, beside FAISS, scikit-learn and cbrkit.

cbrkit's current releases need Python 3.13 or later; `--no-cbrkit` leaves it out.
The peers get the one-hot table and its queries ready made; ours starts from the raw DataFrame.
"""

import sys

import faiss
import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

import cbr
from tests.benchmarks.harness import best_seconds, report

CASES, QUERIES, K = 200_000, 1000, 10


def simulated_table(rows, numbers=24, categories=23, missing=0.08, seed=0, levels=(2, 3, 4, 5, 8)):
    random = np.random.default_rng(seed)
    columns = {f"x{i}": random.normal(50, 10, rows) for i in range(numbers)}
    for i in range(categories):
        names = np.array([f"v{level}" for level in range(levels[i % len(levels)])])
        columns[f"c{i}"] = random.choice(names, rows)
    frame = pd.DataFrame(columns)
    return frame.mask(random.random(frame.shape) < missing)


def one_hot(frame):
    numbers = frame.select_dtypes("number")
    scaled = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    dummies = pd.get_dummies(frame.drop(columns=numbers.columns))
    return np.ascontiguousarray(
        pd.concat([scaled.fillna(scaled.mean()), dummies], axis=1), "float32"
    )


def cbrkit_seconds(cases, query):
    import cbrkit

    numbers = cases.select_dtypes("number")
    filled = cases.fillna(numbers.mean()).fillna("")
    measures = {
        name: cbrkit.sim.numbers.linear(numbers[name].max() - numbers[name].min())
        if name in numbers
        else cbrkit.sim.generic.equality()
        for name in cases
    }
    similarity = cbrkit.sim.attribute_value(measures, cbrkit.sim.aggregator(pooling="mean"))
    retriever = cbrkit.retrieval.dropout(cbrkit.retrieval.build(similarity), limit=K)
    base, asked = filled.to_dict("index"), query.fillna(numbers.mean()).fillna("").iloc[0].to_dict()
    return best_seconds(lambda: cbrkit.retrieval.apply_query(base, asked, retriever), 1, False)


def main():
    frame = simulated_table(CASES + QUERIES)
    cases, queries, matrix = frame[:CASES], frame[CASES:], one_hot(frame)
    ours = cbr.Retriever().fit(cases)
    flat = faiss.IndexFlatL2(matrix.shape[1])
    flat.add(matrix[:CASES])
    brute = NearestNeighbors(algorithm="brute").fit(matrix[:CASES])

    # Thirty different queries, so that no one lucky query sets the figure.
    singles = [queries[i : i + 1] for i in range(30)]
    one = best_seconds(lambda: [ours.kneighbors(query, K) for query in singles]) / 30
    theirs = best_seconds(lambda: [flat.search(row[None], K) for row in matrix[-30:]]) / 30
    report("One query", one, "FAISS `IndexFlatL2`", theirs)
    many = best_seconds(lambda: ours.kneighbors(queries, K))
    theirs = best_seconds(lambda: flat.search(matrix[CASES:], K), 3)
    report("1,000 queries", many, "FAISS `IndexFlatL2`", theirs)
    theirs = best_seconds(lambda: brute.kneighbors(matrix[CASES:], K), 3)
    report("1,000 queries", many, "scikit-learn, brute force", theirs)
    if "--no-cbrkit" not in sys.argv:
        report("One query", one, "cbrkit `attribute_value`", cbrkit_seconds(cases, singles[0]))


if __name__ == "__main__":
    main()
