"""`cbr impute`."""

from pathlib import Path
from typing import Annotated

import typer

import cbr
from tui.options import AsJson, Base, Overwrite

app = typer.Typer()
_METHODS = "case (the default), mean, knn, ls-rows, em, norm, auto, auto-tanh or rem; as knn:10."


@app.command(
    epilog="Example: cbr impute heart.cbr --out filled.csv; cbr impute heart.cbr --compare"
)
def impute(
    base: Base,
    method: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_METHODS)] = None,
    case: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this case.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the filled cases.")
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Hide 5% to 35% of values, and compare the methods.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the comparison: PNG, SVG or PDF.")
    ] = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="Repeats of the comparison.")] = 20,
    sample: Annotated[int, typer.Option(metavar="N", help="Most cases to compare on.")] = 1000,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seeds all sampling.")] = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Estimate missing values, and say how sure each is. The base is never changed."""
    from cbr.impute.compare import COMPARED
    from cbr.impute.methods import DEFAULT
    from tui.output import progress_bar, show, show_json
    from tui.views.imputation import comparison_view, imputation_view

    if compare and (case or out):
        raise cbr.CaseBaseError("--compare takes neither --case nor --out; draw it with --plot.")
    if not compare and (plot or len(method or []) > 1):
        raise cbr.CaseBaseError("--plot, and more than one --method, need --compare.")
    if compare:
        from cbr.report.trust_plots import plot_file, plot_imputers

        with plot_file(plot, overwrite) as save, progress_bar() as progress:
            comparison = cbr.compare_imputers(
                base,
                method or COMPARED,
                repeats=repeats,
                sample=sample,
                seed=seed,
                progress=progress,
            )
            save(lambda: plot_imputers(comparison))
        show_json(comparison.to_dict()) if as_json else show(comparison_view(comparison))
    else:
        with progress_bar() as progress:
            imputation = cbr.impute_cases(
                base, (method or [DEFAULT])[0], cases=case or (), seed=seed, progress=progress
            )
        if out:
            imputation.write(out, overwrite)
        show_json(imputation.to_dict()) if as_json else show(imputation_view(imputation))
    if (out or plot) and not as_json:
        show(f"Wrote {out or plot}.")
