"""The survey's calls from Python, on a base that is open already."""

import cbr
from tests.benchmarks.harness import best_seconds, duration
from tests.benchmarks.survey_commands import LARGE, SMALL
from tests.benchmarks.survey_data import ROLES, WORDS, hierarchy, joined, registry


def row(title, *seconds):
    print(f"| {title} | {' | '.join(map(duration, seconds))} |", flush=True)


def once(work):
    return best_seconds(work, 1, warm_up=False)


def _calls(path, rows):
    frame = registry(rows + 1000)
    cases, queries = frame[:rows], frame[rows:]
    features, labels = cases.drop(columns=list(ROLES.values())), cases["result"]
    partial, asked = {"lab1": 60, "sign1": "v2"}, queries[features.columns]
    yield "`import_cases`", once(lambda: cbr.import_cases(path, cases, **ROLES))
    reasoner = cbr.Reasoner.open(path)
    for state in ("", ", learned"):
        if state:
            yield "`Teacher.learn`", once(cbr.Teacher(reasoner).learn)
        yield f"`query`, a stored case{state}", best_seconds(lambda: reasoner.query(case=7))
        yield f"`query`, two values{state}", best_seconds(lambda: reasoner.query(partial))
        yield f"`query_many`, 1,000{state}", once(lambda: list(reasoner.query_many(queries)))
    yield "`query` with a filter", best_seconds(lambda: reasoner.query(case=7, where="lab2 > 40"))
    yield "`retain`", best_seconds(lambda: reasoner.retain(partial))
    yield (
        "`retain`, then `query`",
        best_seconds(lambda: (reasoner.retain(partial), reasoner.query(case=7))),
    )
    model = cbr.CaseClassifier()
    yield "`CaseClassifier.fit`", once(lambda: model.fit(features, labels))
    yield "`predict_proba`, 1,000", best_seconds(lambda: model.predict_proba(asked), 1)
    yield "`Retriever.fit`", once(lambda: cbr.Retriever().fit(features))
    for estimator in (
        cbr.InfoGain(),
        cbr.ReliefF(),
        cbr.FSSMC(),
        cbr.C45Classifier(),
        cbr.ConstrainedClustering(3),
        cbr.CaseImputer(),
    ):
        yield f"`{type(estimator).__name__}.fit`", once(lambda e=estimator: e.fit(features, labels))


def every_call(folder):
    """2,000 and 100,000 cases of 24 attributes."""
    list(_calls(folder / "warm-up.cbr", 300))
    small, large = (dict(_calls(folder / f"{rows}.cbr", rows)) for rows in (SMALL, LARGE))
    for title in small:
        row(title, small[title], large[title])


def shapes(folder):
    """50,000 cases: import, the first query after opening, and later queries."""
    rows = 50_000
    hierarchy().to_csv(folder / "tree.csv", index=False)
    findings = joined(rows, WORDS, 6, ";")
    tables = {
        "24 attributes": lambda: registry(rows),
        "500 attributes": lambda: registry(rows, 250, 250),
        "5,000 levels to a category": lambda: registry(rows, levels=5000),
        "Half the values missing": lambda: registry(rows, missing=0.5),
        "With notes of 30 words": lambda: registry(rows).assign(notes=joined(rows, WORDS, 30, " ")),
        "With sets of 6": lambda: registry(rows).assign(findings=findings),
        "With sets of 6 concepts": lambda: registry(rows).assign(findings=findings),
    }
    for number, (title, make) in enumerate(tables.items()):
        path, frame = folder / f"{number}.cbr", make()
        importing = once(lambda path=path, frame=frame: cbr.import_cases(path, frame, **ROLES))
        if "concepts" in title:
            cbr.Ontologies(cbr.CaseBase.open(path)).add(folder / "tree.csv", ["findings"])
        reasoner = cbr.Reasoner.open(path)
        first = once(lambda reasoner=reasoner: reasoner.query(case=7))
        row(title, importing, first, best_seconds(lambda r=reasoner: r.query(case=8)))
