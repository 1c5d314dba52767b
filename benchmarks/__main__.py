"""Run jobs, save each one's results as JSON, and make Markdown and charts from all saved so far."""

import time
from importlib import import_module
from pathlib import Path

import click

from benchmarks import render, results
from benchmarks.data import Bench
from benchmarks.jobs import JOBS, LONG_JOBS


@click.command(epilog=f"Jobs: {', '.join(JOBS)}. Only by name: {', '.join(LONG_JOBS)}.")
@click.argument("names", metavar="[JOB]...", nargs=-1, type=click.Choice(JOBS))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with the real sets under sequences/. Without it, only synthetic data is used.",
)
@click.option("--set", "only", multiple=True, metavar="NAME", help="Use only this set. Repeatable.")
@click.option("--out", type=Path, default="target/benchmarks", show_default=True)
@click.option("--cap", default=6.0, show_default=True, help="Least seconds before SPMF is stopped.")
@click.option("--quick", is_flag=True, help="Tiny inputs, to see that everything runs.")
@click.option("--render-only", is_flag=True, help="Measure nothing; use the saved results.")
@click.option("--publish", is_flag=True, help="Also put the results into docs/performance.md.")
def main(
    names: tuple[str, ...],
    data: Path | None,
    only: tuple[str, ...],
    out: Path,
    cap: float,
    quick: bool,
    render_only: bool,
    publish: bool,
) -> None:
    """Run the jobs named, or the usual ones. It needs Linux, whose /proc it reads for memory."""
    out = (out / "quick" if quick else out).resolve()
    bench = Bench(data=data, inputs=out / "inputs", only=only, cap=cap, quick=quick)
    bench.inputs.mkdir(parents=True, exist_ok=True)
    failed = []
    chosen = names or [job for job in JOBS if job not in LONG_JOBS]
    for name in [] if render_only else chosen:
        started, tables = time.monotonic(), []
        try:
            for table in import_module(f"benchmarks.jobs.{name}").run(bench):
                click.echo(render.markdown(table))
                tables.append(table)
        except (RuntimeError, TimeoutError) as error:
            click.echo(f"{name} failed: {error}", err=True)
            failed.append(name)
        if any(table.has_wrong_answer() for table in tables):
            failed.append(name)
        results.save(out / f"{name}.json", tables)
        click.echo(f"{name} took {time.monotonic() - started:.0f} s\n", err=True)
    render.write_all(out)
    if publish and not failed:
        render.publish(out, Path(__file__).parents[1] / "docs")
    click.echo(f"See {out / 'results.md'}", err=True)
    if failed:
        raise click.ClickException(f"failed, or gave a different answer: {', '.join(failed)}")


if __name__ == "__main__":
    main()
